#include "real/starpu/workers.hpp"

#include <numeric>
#include <span>

#include "real/devices/hip.hpp"
#include "real/machine.hpp"
#include "support/error.hpp"

namespace orrery::real::starpu {
namespace {

/// Fills StarPU's list of GPUs with this rank's share of the node's.
void choose_gpus(std::span<unsigned> gpus, const scenarios::Run& run) {
  int rank = 0;
  // A simulated rank has a node to itself, and cannot call MPI from this thread.
  if (!this_machine().simulated() && MPI_Comm_rank(MPI_COMM_WORLD, &rank) != MPI_SUCCESS) {
    throw std::runtime_error("MPI_Comm_rank failed");
  }
  std::iota(gpus.begin(), gpus.end(), first_gpu(run, rank % run.ranks_per_node));
}

}  // namespace

std::uint32_t worker_kind(const scenarios::Run& run) {
  if (!run.on_gpu()) return STARPU_CPU;
#if defined(STARPU_USE_HIP)
  return STARPU_HIP;
#elif defined(STARPU_USE_CUDA) || defined(STARPU_SIMGRID)
  return STARPU_CUDA;
#else
  throw InputError(
      "this StarPU has no GPU workers; configure Orrery with "
      "-DORRERY_STARPU_PREFIX=$(scripts/build-starpu hip), or cuda");
#endif
}

void choose_workers(starpu_conf& settings, const scenarios::Run& run) {
  const std::uint32_t kind = worker_kind(run);
  const int count = static_cast<int>(run.workers_per_rank());
  settings.ncpus = kind == STARPU_CPU ? count : 0;
  settings.nopencl = 0;
  settings.ncuda = kind == STARPU_CUDA ? count : 0;
  settings.use_explicit_workers_cuda_gpuid = kind == STARPU_CUDA ? 1 : 0;
  if (kind == STARPU_CUDA) choose_gpus(settings.workers_cuda_gpuid, run);
#ifdef STARPU_USE_HIP
  settings.nhip = kind == STARPU_HIP ? count : 0;
  settings.use_explicit_workers_hip_gpuid = kind == STARPU_HIP ? 1 : 0;
  if (kind == STARPU_HIP) {
    require_sound_hip_scheduling(linked_version(), count);
    choose_gpus(settings.workers_hip_gpuid, run);
  }
#endif
}

void set_function(starpu_codelet& codelet, starpu_cpu_func_t function, const scenarios::Run& run) {
  codelet.where = worker_kind(run);
  codelet.cpu_funcs[0] = function;
  codelet.cuda_funcs[0] = function;
  codelet.cuda_flags[0] = STARPU_CUDA_ASYNC;
#ifdef STARPU_USE_HIP
  codelet.hip_funcs[0] = function;
  codelet.hip_flags[0] = STARPU_HIP_ASYNC;
#endif
}

std::unique_ptr<Device> open_worker_device(const scenarios::Run& run) {
  if (!run.on_gpu()) return this_machine().open_cpu(run, 1);
  if (run.api == scenarios::Api::openmp) {
    return this_machine().open_gpu(run, starpu_worker_get_devid(starpu_worker_get_id()));
  }
#if defined(ORRERY_WITH_HIP) && defined(STARPU_USE_HIP)
  return make_hip_device_on(run, starpu_hip_get_local_stream());
#elif defined(ORRERY_WITH_HIP) && defined(STARPU_USE_CUDA)
  return make_hip_device_on(run, starpu_cuda_get_local_stream());
#else
  throw InputError("Orrery was built without HIP; configure it with -DORRERY_GPU=hip or nvidia");
#endif
}

}  // namespace orrery::real::starpu
