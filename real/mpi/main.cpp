#include <cstdio>
#include <string_view>

#include <fmt/format.h>

#include "nbody/gpu/kernels.hpp"
#include "real/mpi/runtime.hpp"
#include "scenarios/threads.hpp"
#include "support/error.hpp"

namespace {

using namespace orrery;

/// What `orrery` must know before it can launch this program.
int describe_build() try {
  fmt::print("mpi_library={}\nmpiexec={}\n", real::mpi::library_version(), ORRERY_MPIEXEC);
  std::fflush(stdout);
  const scenarios::Run on_gpu{.device = scenarios::DeviceKind::gpu};
  const long gpus = real::this_machine().gpu_count(on_gpu);
  fmt::print("gpus={}\n", gpus);
  if (gpus > 0) fmt::print("gpu_name={}\n", real::this_machine().open_gpu(on_gpu, 0)->name());
  return 0;
} catch (const std::exception& error) {
  return real::report_failure(error);
}

int tune() try {
#ifdef ORRERY_WITH_HIP
  fmt::print("{}\n", nbody::tune_gpu_shapes());
  return 0;
#else
  throw InputError("there is nothing to tune without a GPU backend");
#endif
} catch (const std::exception& error) {
  return real::report_failure(error);
}

int thread_level(const std::vector<std::string>& arguments) try {
  for (const scenarios::Request& request : scenarios::from_arguments(arguments)) {
    if (starts_threads(request.run)) return MPI_THREAD_FUNNELED;
  }
  return MPI_THREAD_SINGLE;
} catch (const InputError&) {
  return MPI_THREAD_SINGLE;  // The harness reads the arguments again, and reports it.
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && argv[1] == std::string_view("--describe")) return describe_build();
  if (argc == 2 && argv[1] == std::string_view("--tune")) return tune();
  return real::mpi::run_mpi_program(argc, argv, thread_level({argv + 1, argv + argc}),
                                    real::mpi::measure);
}
