#include "nbody/gpu/runtime.hpp"
#include "real/workloads/taskgraph/device_kernels.hpp"
#include "real/workloads/taskgraph/device_task.hpp"

namespace orrery::real {
namespace {

__global__ void __launch_bounds__(block_threads) run_task(const DeviceTask task, TaskFault* fault) {
  const long thread = static_cast<long>(blockIdx.x) * block_threads + threadIdx.x;
  const long threads = static_cast<long>(gridDim.x) * block_threads;
  check_inputs(task, thread, threads, fault,
               [](int* happened) { return atomicExch(happened, 1) == 0; });
  // Without this, lanes that checked an input would stay diverged from the rest, and the warp would
  // run the kernel twice.
  __syncthreads();
  if (task.output != nullptr) do_work<1>(task, thread, threads, fault);
}

class HipGraphKernels final : public GraphKernelsOnDevice {
 public:
  explicit HipGraphKernels(const KernelContext& context)
      : GraphKernelsOnDevice(context.device), stream_(static_cast<hipStream_t>(context.stream)) {}

  void run(const Launch& launch) override {
    nbody::check_launch("launch a task", [&] {
      for_each_launch(GraphTask(launch), true, [&](const DeviceTask& packed, int blocks) {
        run_task<<<blocks, block_threads, 0, stream_>>>(packed, fault());
      });
    });
  }

 private:
  hipStream_t stream_;
};

}  // namespace

std::unique_ptr<Kernels> open_graph_kernels_on_hip(const KernelContext& context) {
  return std::make_unique<HipGraphKernels>(context);
}

}  // namespace orrery::real
