#include <cstdio>
#include <string_view>

#include <fmt/format.h>

#include "real/mpi/runtime.hpp"

namespace {

using namespace orrery;

/// What `orrery` must know before it can launch this program.
int describe_build() try {
  fmt::print("mpi_library={}\nmpiexec={}\n", real::mpi::library_version(), ORRERY_MPIEXEC);
  std::fflush(stdout);
  const scenarios::Run on_gpu{.device = scenarios::DeviceKind::gpu};
  fmt::print("gpus={}\n", real::this_machine().gpu_count(on_gpu));
  return 0;
} catch (const std::exception& error) {
  return real::report_failure(error);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && argv[1] == std::string_view("--describe")) return describe_build();
  return real::mpi::run_mpi_program(argc, argv, MPI_THREAD_FUNNELED, real::mpi::measure);
}
