#include "real/devices/hip_task.hpp"

#include "real/devices/device_task.hpp"

namespace orrery::real {
namespace {

__global__ void __launch_bounds__(block_threads) run_task(const DeviceTask task, TaskFault* fault) {
  const long thread = static_cast<long>(blockIdx.x) * block_threads + threadIdx.x;
  const long threads = static_cast<long>(gridDim.x) * block_threads;
  check_inputs(task, thread, threads, fault,
               [](int* happened) { return atomicExch(happened, 1) == 0; });
  // Lanes that checked an input would otherwise stay apart from the rest, and the warp would run
  // the kernel twice.
  __syncthreads();
  if (task.output != nullptr) do_work<1>(task, thread, threads, fault);
}

__global__ void do_nothing() {}

}  // namespace

void launch_task(const GraphTask& task, TaskFault* fault, hipStream_t stream) {
  nbody::check_launch("launch a task", [&] {
    for_each_launch(task, true, [&](const DeviceTask& packed, int blocks) {
      run_task<<<blocks, block_threads, 0, stream>>>(packed, fault);
    });
  });
}

void launch_nothing(hipStream_t stream) {
  nbody::check_launch("launch a kernel", [&] { do_nothing<<<1, 1, 0, stream>>>(); });
}

}  // namespace orrery::real
