// Guards the predictions by a sample of each set of published measurements.

#include <sstream>

#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

struct ScoreLimit {
  std::string set;
  double error_percent;
  double interval_score;
};

void PrintTo(const ScoreLimit& limit, std::ostream* stream) { *stream << limit.set; }

class PublishedSample : public ::testing::TestWithParam<ScoreLimit> {};

// Each limit is about a tenth above the score that was reached. Unedited templates are far off, so
// theirs only keeps them from getting worse.
INSTANTIATE_TEST_SUITE_P(, PublishedSample,
                         ::testing::Values(ScoreLimit{"graphs", 21, 1.25},
                                           ScoreLimit{"collectives", 24.5, 1.35},
                                           ScoreLimit{"applications", 13, 0.5},
                                           ScoreLimit{"templates", 240, 12.5}),
                         [](const auto& limit) { return limit.param.set; });

TEST_P(PublishedSample, IsPredictedWithinItsLimits) {
  SKIP_WITHOUT_SHARED_DATA();
  const ProcessResult result = run_process({{source_dir() / "scripts/score", "--quick", "--orrery",
                                             build_dir() / "orrery", GetParam().set}});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  std::istringstream row(split(result.output, '\n').at(1));
  std::string set;
  double error_percent = 0;
  double baseline_percent = 0;
  double covered_percent = 0;
  double interval_score = 0;
  ASSERT_TRUE(row >> set >> error_percent >> baseline_percent >> covered_percent >> interval_score)
      << result.output;
  EXPECT_LE(error_percent, GetParam().error_percent) << result.output;
  EXPECT_LE(interval_score, GetParam().interval_score) << result.output;
}

}  // namespace
}  // namespace orrery::testing
