#include "calibrate/learn/learn.hpp"

#include "support/random.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using calibrate::Case;

/// A curve whose waiting grows with the nodes, and is too small to show in its known runs.
Case late_waiting(const std::string& source, long seed, double waiting) {
  calibrate::PublishedCurve curve{.source = source};
  for (long nodes = 1; nodes <= 32; nodes *= 2) {
    const auto count = static_cast<double>(nodes);
    curve.seconds[nodes] = {(1 / count + waiting * count) *
                            (1 + 0.02 * hashed_fraction({seed, nodes}))};
  }
  return case_of(curve);
}

std::vector<Case> late_waiting_curves() {
  std::vector<Case> cases;
  for (long seed = 0; seed < 4; ++seed) cases.push_back(late_waiting("first", seed, 4e-3));
  return cases;
}

TEST(Learning, PredictsNewCurvesOfTheSameSortBetter) {
  const std::vector<Case> cases = late_waiting_curves();
  const Case unseen = late_waiting("second", 99, 4e-3);
  const calibrate::CaseScore before = score_of(unseen, assumed_priors(cases));
  const calibrate::CaseScore after = score_of(unseen, learnt_priors(cases));
  EXPECT_LT(after.log_error, 0.7 * before.log_error);
  EXPECT_EQ(after.covered, 1);
}

TEST(Learning, TakesNothingFromASourceThatIsLeftOut) {
  std::vector<Case> cases{late_waiting("first", 0, 4e-3)};
  const calibrate::Priors alone = learnt_priors(cases);
  cases.push_back(late_waiting("second", 1, 0));
  EXPECT_EQ(learnt_priors(cases, "second").values(), alone.values());
  EXPECT_NE(learnt_priors(cases).values(), alone.values());
}

}  // namespace
}  // namespace orrery::testing
