#include "questions/scale.hpp"

#include "scenarios/described/in_use.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

class BareTimings : public ::testing::Test {
 protected:
  void TearDown() override { scenarios::forget_applications(); }

  static scenarios::RunTable table_of(const std::string& text) {
    return scenarios::parse_run_table(text, "timings.csv");
  }

  questions::Scaled scaled(std::vector<scenarios::RunTable> tables,
                           const questions::ScaleOptions& options) const {
    scenarios::use_applications({bare_});
    return questions::scale(std::move(tables), options);
  }

  const scenarios::Described bare_ = calibrate::use_bare_timings();
};

TEST_F(BareTimings, TheWorstPhaseLosesTheMostTime) {
  scenarios::RunTable table = table_of("nodes,seconds\n2,101\n8,41\n");
  // Output has the lowest efficiency, but loses under a second.
  table.rows[0].phase_seconds = {{"forces", 80}, {"mesh", 20}, {"output", 1}};
  table.rows[1].phase_seconds = {{"forces", 24}, {"mesh", 16}, {"output", 1}};
  const questions::WorstPhase worst = scaled({table}, {}).worst_phase.value();
  EXPECT_EQ(worst.name, "mesh");
  EXPECT_DOUBLE_EQ(worst.efficiency, 20.0 / 16 / 4);
  EXPECT_DOUBLE_EQ(worst.share, 16.0 / 41);
}

TEST_F(BareTimings, TheNextRunIsAStepTowardsTheQuestion) {
  const scenarios::RunTable table = table_of("nodes,seconds\n1,80\n2,40\n8,10\n");
  for (const auto& [asked, next] : {std::pair{256L, 16L}, {12, 12}, {4, 4}})
    EXPECT_EQ(scaled({table}, {.nodes = {asked}}).next.value().row.run.nodes, next);
}

TEST_F(BareTimings, SizesThatEachHaveTwoNodeCountsAreWeakScalingOnlyIfSoStated) {
  const scenarios::RunTable table =
      table_of("nodes,size,seconds\n1,100,10\n2,100,5\n2,200,10\n4,200,5\n4,400,10\n8,400,5\n");
  EXPECT_EQ(scaled({table}, {}).series.size(), 3U);
  const questions::Scaled weak = scaled({table}, {.is_weak = true});
  EXPECT_EQ(weak.timings.growth, calibrate::Growth::with_size);
  EXPECT_EQ(weak.series.size(), 2U);
  EXPECT_EQ(weak.session.model().observations.size(), 6U);
}

TEST_F(BareTimings, ARateIsNotMixedWithWholeRuns) {
  std::vector tables{table_of("nodes,seconds\n1,80\n"), table_of("nodes,seconds\n2,40\n")};
  tables[1].time_unit = "ns";
  EXPECT_TRUE(contains(refusal([&] { scaled(tables, {}); }), "scale each apart"));
}

}  // namespace
}  // namespace orrery::testing
