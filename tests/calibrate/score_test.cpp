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

// Each limit is about a tenth above the score that was reached.
INSTANTIATE_TEST_SUITE_P(, PublishedSample,
                         ::testing::Values(ScoreLimit{"graphs", 20.5, 1.2},
                                           ScoreLimit{"collectives", 23.8, 1.22},
                                           ScoreLimit{"applications", 12, 0.45},
                                           ScoreLimit{"templates", 26, 1.3},
                                           ScoreLimit{"curves", 31, 1.3}),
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
