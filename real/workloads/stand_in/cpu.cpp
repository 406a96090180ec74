#include "nbody/cpu/thread_team.hpp"
#include "real/workloads/multiply_adds.hpp"
#include "real/workloads/stand_in/sweep.hpp"
#include "scenarios/blocks.hpp"

namespace orrery::real {
namespace {

using scenarios::block_of;

/// Each thread keeps to its own block of the numbers, and so to its own cache.
ORRERY_VECTOR_CLONES void run_part(const Sweep& sweep, long thread, long threads) {
  const scenarios::Range own = block_of(thread, threads, sweep.size);
  if (own.size() > 0) {
    const Sweep part{sweep.numbers + own.first, own.size(), sweep.first / threads % own.size(),
                     block_of(thread, threads, sweep.count).size()};
    part.add(0, 1);
  }
  multiply_and_add(sweep.multiply_adds / multiply_adds_an_iteration / threads);
}

class CpuStandIn final : public StandInKernels {
 public:
  explicit CpuStandIn(long threads) : team_(threads) {}

 private:
  void start(const Sweep& sweep) override {
    if (team_.members() == 1) return run_part(sweep, 0, 1);
    team_.run([&](long thread) { run_part(sweep, thread, team_.members()); });
  }

  nbody::ThreadTeam team_;
};

}  // namespace

std::unique_ptr<Kernels> open_stand_in_on_cpu(const KernelContext& context) {
  return std::make_unique<CpuStandIn>(context.threads);
}

}  // namespace orrery::real
