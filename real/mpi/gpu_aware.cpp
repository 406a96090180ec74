#include "real/mpi/gpu_aware.hpp"

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <cstdlib>

#include <fmt/format.h>

#include "real/mpi/world.hpp"
#include "scenarios/names.hpp"
#include "scenarios/variables.hpp"
#include "support/error.hpp"

namespace orrery::real::mpi {
namespace {

#ifdef MPIX_GPU_SUPPORT_CUDA
/// MPICH has MPIX_Query_cuda_support too, but before version 4 it fails an assertion in a build
/// without GPUs.
bool mpich_supports(int kind) {
  int supported = 0;
  check(MPIX_GPU_query_support(kind, &supported));
  return supported != 0;
}
#endif

bool reports_cuda_support() {
#if defined(OMPI_HAVE_MPI_EXT_CUDA)
  return MPIX_Query_cuda_support() == 1;
#elif defined(MPIX_GPU_SUPPORT_CUDA)
  return mpich_supports(MPIX_GPU_SUPPORT_CUDA);
#else
  return false;
#endif
}

bool reports_hip_support() {
#if defined(OMPI_HAVE_MPI_EXT_ROCM)
  return MPIX_Query_rocm_support() == 1;
#elif defined(MPIX_GPU_SUPPORT_HIP)
  return mpich_supports(MPIX_GPU_SUPPORT_HIP);
#else
  return false;
#endif
}

bool mpi_reads(const Device& device) {
  if (device.readable_by_any_mpi()) return true;
  const char* stated = std::getenv(scenarios::gpu_aware_mpi_variable);
  if (stated != nullptr && *stated != '\0') {
    constexpr auto answers = scenarios::name_list("0", "1");
    return scenarios::index_of_name(scenarios::gpu_aware_mpi_variable, stated, answers) == 1;
  }
  const std::string library = device.library();
  return (!library.starts_with("HIP") && reports_cuda_support()) ||
         (!library.starts_with("CUDA") && reports_hip_support());
}

}  // namespace

void require_mpi_to_read(const Device& device) {
  if (mpi_reads(device)) return;
  throw InputError(fmt::format(
      "transfer=direct needs a GPU-aware MPI, and {} does not report support for {} memory; use "
      "transfer=staged or pipelined, or another MPI, or set {}=1 if it has it without saying so",
      library_version(), device.library(), scenarios::gpu_aware_mpi_variable));
}

}  // namespace orrery::real::mpi
