#include <algorithm>
#include <chrono>
#include <thread>

#include "real/workloads/taskgraph/device_kernels.hpp"
#include "real/workloads/taskgraph/device_task.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"

namespace orrery::real {
namespace {

/// On a CPU one thread takes all of a kernel's independent values, so that they vectorise.
template <long values_a_thread>
void run_part(const DeviceTask& task, long thread, long threads, TaskFault* fault) {
  check_inputs(task, thread, threads, fault, [](int* happened) {
    int before = 0;
#pragma omp atomic capture
    {
      before = *happened;
      *happened = 1;
    }
    return before == 0;
  });
  if (task.output != nullptr) do_work<values_a_thread>(task, thread, threads, fault);
}

// Every region is parallel, even for one thread: Clang 19 cannot link a serial one for NVIDIA GPUs.
void run_openmp_task(const GraphTask& task, TaskFault* fault, int device_number, bool on_gpu) {
  if (task.kernel == scenarios::GraphKernel::sleep && !on_gpu) {
    std::this_thread::sleep_for(std::chrono::microseconds(task.iterations));
  }
  for_each_launch(task, on_gpu, [&](DeviceTask packed, int blocks) {
    if (!on_gpu) {
#pragma omp target parallel num_threads(1) device(device_number) firstprivate(packed) \
    is_device_ptr(fault)
      run_part<most_values>(packed, 0, 1, fault);
      return;
    }
    const long threads = static_cast<long>(blocks) * block_threads;
#pragma omp target teams distribute parallel for device(device_number) num_teams(blocks) \
    thread_limit(block_threads) map(to : packed) is_device_ptr(fault)
    for (long thread = 0; thread < threads; ++thread) run_part<1>(packed, thread, threads, fault);
  });
}

class OpenmpGraphKernels final : public GraphKernelsOnDevice {
 public:
  explicit OpenmpGraphKernels(const KernelContext& context)
      : GraphKernelsOnDevice(context.device),
        number_(context.number),
        on_gpu_(!context.device.shares_host_memory()) {}

  void run(const Launch& launch) override {
    run_openmp_task(GraphTask(launch), fault(), number_, on_gpu_);
  }

 private:
  int number_;
  bool on_gpu_;
};

}  // namespace

std::unique_ptr<Kernels> open_graph_kernels_on_openmp(const KernelContext& context) {
  return std::make_unique<OpenmpGraphKernels>(context);
}

}  // namespace orrery::real
