#include "real/mpi/nbody/tune.hpp"

#include <fmt/format.h>

#include "nbody/gpu/kernels.hpp"
#include "real/program.hpp"
#include "support/error.hpp"

namespace orrery::real::mpi {

int tune_kernels() try {
#ifdef ORRERY_WITH_HIP
  fmt::print("{}\n", nbody::tune_gpu_shapes());
  return 0;
#else
  throw InputError("there is nothing to tune without a GPU backend");
#endif
} catch (const std::exception& error) {
  return report_failure(error);
}

}  // namespace orrery::real::mpi
