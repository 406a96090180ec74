#include "real/workloads/stand_in/sweep.hpp"

namespace orrery::real {
namespace {

void run_sweep(Sweep sweep, int device_number, int blocks, int block_threads) {
  const long threads = static_cast<long>(blocks) * block_threads;
#pragma omp target teams distribute parallel for device(device_number) num_teams(blocks) \
    thread_limit(block_threads) map(to : sweep)
  for (long thread = 0; thread < threads; ++thread) {
    sweep.add(thread, threads);
    // This is never true, but the compiler cannot know, so it keeps the work.
    if (sweep.multiply(thread, threads) > 0) sweep.numbers[0] = 0;
  }
}

class OpenmpStandIn final : public StandInKernels {
 public:
  explicit OpenmpStandIn(const KernelContext& context)
      : number_(context.number),
        threads_(static_cast<int>(context.threads)),
        on_gpu_(!context.device.shares_host_memory()) {}

 private:
  void start(const Sweep& sweep) override {
    run_sweep(sweep, number_, on_gpu_ ? blocks_for(sweep) : 1,
              on_gpu_ ? sweep_block_threads : threads_);
  }

  int number_;
  int threads_;
  bool on_gpu_;
};

}  // namespace

std::unique_ptr<Kernels> open_stand_in_on_openmp(const KernelContext& context) {
  return std::make_unique<OpenmpStandIn>(context);
}

}  // namespace orrery::real
