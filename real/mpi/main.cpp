#include <cstdio>
#include <string_view>

#include <fmt/format.h>

#include "real/devices/hip.hpp"
#include "real/devices/hip_topology.hpp"
#include "real/mpi/nbody/tune.hpp"
#include "real/mpi/runtime.hpp"
#include "scenarios/threads.hpp"
#include "support/error.hpp"

namespace {

using namespace orrery;

void describe_gpus() {
#ifdef ORRERY_WITH_HIP
  const long gpus = real::hip_device_count();
  fmt::print("gpus={}\n", gpus);
  if (gpus == 0) return;
  const auto first = real::make_hip_device({}, 0);
  fmt::print("gpu_name={}\ngpu_library={}\n", first->name(), first->library());
  for (long gpu = 0; gpu < gpus; ++gpu) {
    for (long peer = gpu + 1; peer < gpus; ++peer) {
      if (real::hip_can_reach_peer(gpu, peer) && real::hip_can_reach_peer(peer, gpu)) continue;
      fmt::print("no_peer_access={} {}\n", gpu, peer);
    }
  }
#else
  fmt::print("gpus=0\n");
#endif
}

/// What `orrery` must know before it can launch this program.
int describe_build() try {
  fmt::print("mpi_library={}\nmpiexec={}\ngpu_backend={}\nopenmp_target={}\n",
             real::mpi::library_version(), ORRERY_MPIEXEC, ORRERY_GPU_BACKEND,
             ORRERY_OPENMP_BACKEND);
  std::fflush(stdout);
  describe_gpus();
  return 0;
} catch (const std::exception& error) {
  return real::report_failure(error);
}

int thread_level(const std::vector<std::string>& arguments) try {
  for (const scenarios::Request& request : scenarios::from_arguments(arguments)) {
    if (starts_threads(request.run)) return MPI_THREAD_FUNNELED;
  }
  return MPI_THREAD_SINGLE;
} catch (const InputError&) {
  return MPI_THREAD_SINGLE;  // The harness parses them again, and reports the error.
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && argv[1] == std::string_view("--describe")) return describe_build();
  if (argc == 2 && argv[1] == std::string_view("--tune")) return real::mpi::tune_kernels();
  return real::mpi::run_mpi_program(argc, argv, thread_level({argv + 1, argv + argc}),
                                    real::mpi::measure);
}
