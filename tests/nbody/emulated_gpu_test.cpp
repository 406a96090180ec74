#include "tests/nbody/force_contract.hpp"

#include "tests/nbody/cpu_as_gpu.hpp"

#include "nbody/gpu/one_sided.hpp"
#include "nbody/gpu/symmetric.hpp"

namespace orrery::nbody {
namespace {

template <class Real, class S>
contract::Runner<Real> emulated(long resident_blocks) {
  return [=](const ForceJob<Real>& job) {
    const bool no_pairs = job.target_count == 0 || job.source_count == 0;
    if (!job.accumulate && (job.symmetric || no_pairs)) {
      std::fill_n(job.accelerations, job.target_count, Vec4<Real>{});
    }
    if (job.reactions) std::fill_n(job.reactions, job.source_count, Vec4<Real>{});
    if (no_pairs) return;

    const Schedule schedule = schedule_for(job, S::held, warp_lanes, resident_blocks);
    const auto softening_squared = static_cast<Real>(job.softening * job.softening);
    if (job.symmetric) {
      emulation::launch(schedule.blocks(), S::threads,
                        [&] { symmetric_forces<Real, S>(job, softening_squared, schedule); });
      return;
    }
    auto slots = contract::poisoned<Real>(2 * resident_blocks * S::tile);
    emulation::launch(schedule.blocks(), S::threads, [&] {
      one_sided_forces<Real, S>(job, softening_squared, schedule, slots.data());
    });
    emulation::launch(schedule.rows, S::tile,
                      [&] { finish_split_rows(job, schedule, slots.data()); });
  };
}

TEST(EMULATED_SUITE, OneSidedMatchesAPlainSum) {
  contract::check_any_count(emulated<float, Shape<4, 256, 32, 2>>(7), false);
  contract::check_any_count(emulated<double, Shape<2, 128, 4, 3>>(2), false);
}

TEST(EMULATED_SUITE, SymmetricMatchesAPlainSum) {
  contract::check_any_count(emulated<float, Shape<8, 256, 4, 2>>(7), true);
  contract::check_any_count(emulated<double, Shape<4, 128, 2, 3>>(1), true);
}

}  // namespace
}  // namespace orrery::nbody
