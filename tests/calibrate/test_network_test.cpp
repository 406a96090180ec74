// Against the stored measurements of real MPI over real TCP: see docs/accuracy.md.

#include "calibrate/fit/validate.hpp"
#include "tests/described.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

TEST(TestNetworkRuns, FourHostsPredictCollectivesOnEightAndSixteen) {
  const auto folder = source_dir() / "calibrate/examples/test-network";
  const auto platform = platforms::Platform::read(folder / "platform.xml");
  const std::vector tables{scenarios::read_run_table(folder / "up-to-4.csv"),
                           scenarios::read_run_table(folder / "collectives.csv")};
  const calibrate::Validation validation = calibrate::validate(
      calibrate::observations_of(tables, platform), platform, calibrate::Condition("nodes>4"));
  const calibrate::Accuracy accuracy = calibrate::accuracy_of(validation.comparisons);
  EXPECT_EQ(accuracy.runs, 26);
  EXPECT_LT(accuracy.median_error, 0.1);
}

TEST(TestNetworkRuns, FourHostsPredictEachStartingKindOnEightAndSixteen) {
  const auto folder = source_dir() / "calibrate/examples/test-network/applications";
  const auto platform = platforms::Platform::read(folder / "platform.xml");
  for (const std::string& kind : start_kinds()) {
    const InUse application(start_text(kind));
    const std::vector tables{scenarios::read_run_table(folder / (kind + ".csv"))};
    const calibrate::Accuracy accuracy =
        calibrate::accuracy_of(calibrate::validate(calibrate::observations_of(tables, platform),
                                                   platform, calibrate::Condition("nodes>4"))
                                   .comparisons);
    EXPECT_EQ(accuracy.runs, 4);
    EXPECT_LT(accuracy.median_error, 0.1) << kind;
  }
}

}  // namespace
}  // namespace orrery::testing
