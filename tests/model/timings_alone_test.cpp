#include "model/simulation/batch.hpp"
#include "scenarios/table/scaling.hpp"
#include "tests/described.hpp"
#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {
namespace {

TEST(TimingsAlone, ScaleIdeallyWithoutAPlatform) {
  const InUse app("name = 'app'\nkind = 'lattice'\nwork = 'size'\n[sizes]\nsize = 1.0\n");
  const platforms::Platform one_core = platforms::new_platform({});
  model::CostModel costs = model::CostModel::assumed_for(one_core);
  costs.parameters.set({"cpu.app.work", "s", 3, 0.1});
  const std::vector runs{app.run("nodes=65536 ranks_per_node=128 steps=10 size=5")};
  EXPECT_TRUE(runs[0].is_timings_alone());
  EXPECT_EQ(runs[0].workload->traits().kind, scenarios::Kind::lattice);
  const model::Outcome outcome = simulate_all(costs, one_core, runs, {}).front();
  EXPECT_DOUBLE_EQ(outcome.seconds, 3.0 * 10 * 5 / (65536 * 128));
  ASSERT_EQ(outcome.influences.size(), 1);
  EXPECT_DOUBLE_EQ(outcome.influences[0].seconds, outcome.seconds);
}

TEST(TimingsAlone, MayHaveSizesNamedLikeTheKeys) {
  const InUse app("name = 'app'\nwork = 'work * kind * nodes'\n[sizes]\nwork = 2\nkind = 3\n");
  EXPECT_DOUBLE_EQ(work_of(app.run("nodes=5 steps=7")), 2 * 3 * 5 * 7);
}

/// The work of a run on 512 nodes of 8 ranks, over that of a run on 8 such nodes.
double growth_of(const std::string& head, const std::string& rank_work) {
  const InUse app("name = 'app'\naxes = 3\n" + head + "\n[[phase]]\nname = 'a'\nwork = '" +
                  rank_work + "'\n");
  return work_of(app.run("nodes=512 ranks_per_node=8")) /
         work_of(app.run("nodes=8 ranks_per_node=8"));
}

TEST(UsefulWork, LeavesOutWhatRanksRepeat) {
  EXPECT_NEAR(growth_of("", "(64 / px + 4) * (64 / py + 4) * (64 / pz + 4)"), 1, 1e-6);
  EXPECT_NEAR(growth_of("requires = 'ranks >= 8'", "19104 / ranks + 3458"), 1, 1e-6);
  EXPECT_NEAR(growth_of("", "rank == 0 ? 0 : 1e6 / (ranks - 1)"), 1, 1e-6);
}

TEST(UsefulWork, GrowsWhereEachRankOrNodeHasItsOwn) {
  EXPECT_NEAR(growth_of("", "1000"), 64, 1e-4);
  EXPECT_NEAR(growth_of("", "1000 + 20 * log2(ranks)"), 64, 1e-4);
  EXPECT_NEAR(growth_of("", "1000 / ranks_per_node + 30"), 64, 1e-4);
  EXPECT_NEAR(growth_of("", "1000 * ranks"), 64 * 64, 1e-2);
  EXPECT_NEAR(growth_of("work = 'px'", "1000 / py / pz"), 4, 1e-6);
}

}  // namespace
}  // namespace orrery::testing
