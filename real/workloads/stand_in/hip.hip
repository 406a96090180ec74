#include "nbody/gpu/runtime.hpp"
#include "real/workloads/stand_in/sweep.hpp"

namespace orrery::real {
namespace {

__global__ void __launch_bounds__(sweep_block_threads) run_sweep(const Sweep sweep) {
  const long thread = static_cast<long>(blockIdx.x) * sweep_block_threads + threadIdx.x;
  const long threads = static_cast<long>(gridDim.x) * sweep_block_threads;
  sweep.add(thread, threads);
  // This is never true, but the compiler cannot know, so it keeps the work.
  if (sweep.multiply(thread, threads) > 0) sweep.numbers[0] = 0;
}

class HipStandIn final : public StandInKernels {
 public:
  explicit HipStandIn(const KernelContext& context)
      : stream_(static_cast<hipStream_t>(context.stream)) {}

 private:
  void start(const Sweep& sweep) override {
    nbody::check_launch("launch a phase's kernel", [&] {
      run_sweep<<<blocks_for(sweep), sweep_block_threads, 0, stream_>>>(sweep);
    });
  }

  hipStream_t stream_;
};

}  // namespace

std::unique_ptr<Kernels> open_stand_in_on_hip(const KernelContext& context) {
  return std::make_unique<HipStandIn>(context);
}

}  // namespace orrery::real
