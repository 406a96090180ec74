#include <algorithm>
#include <utility>

#include "calibrate/fit/fit.hpp"
#include "calibrate/fit/validate.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/table/columns.hpp"
#include "tests/harness.hpp"

// Against the measurements of Cleto, Vanz, Yviquel and Castro (SSCAD 2026) on MI210 nodes.

namespace orrery::testing {
namespace {

using namespace calibrate;
using scenarios::Runtime;

Validation validated(const std::string& file, const std::string& hold_out) {
  const auto platform = platforms::Platform::read(source_dir() / "platforms/examples/mi210.xml");
  const std::vector tables{scenarios::read_run_table(shared_dir() / "cases" / file)};
  return validate(observations_of(tables, platform), platform, Condition(hold_out));
}

TEST(Mi210, OneNodePredictsLongTasksOnEight) {
  SKIP_WITHOUT_SHARED_DATA();
  int checked = 0;
  for (const Comparison& each : validated("mi210-taskgraph.csv", "nodes>1").comparisons) {
    const scenarios::Run& run = each.observed.run;
    if (run[scenarios::arguments::iterations] < 1 << 20 ||
        (run.runtime != Runtime::mpi &&
         run[scenarios::arguments::pattern] != scenarios::Pattern::trivial))
      continue;
    EXPECT_LT(std::abs(each.error()), 0.05) << describe(run);
    ++checked;
  }
  EXPECT_EQ(checked, 7);
}

TEST(Mi210, MpiPredictsTheOtherRuntimesInOrder) {
  SKIP_WITHOUT_SHARED_DATA();
  const Validation validation = validated("mi210-nbody.csv", "runtime!=mpi");
  std::vector<Observation> all;
  for (const Observation& observation : validation.model.observations) {
    if (!observation.run.is_probe()) all.push_back(observation);
  }
  for (const Comparison& each : validation.comparisons) all.push_back(each.observed);
  std::ranges::sort(all, {}, &Observation::median_seconds);
  ASSERT_EQ(all.size(), 5U);
  double previous_seconds = 0;
  for (const Comparison& each : compare(validation.model, all)) {
    // StarPU's HIP runs scatter from 2.13 to 2.86 s, and their median is predicted 12% too low.
    const bool scattered = each.observed.run.runtime == Runtime::starpu &&
                           each.observed.run.api == scenarios::Api::hip;
    EXPECT_LT(std::abs(each.error()), scattered ? 0.13 : 0.1) << describe(each.observed.run);
    EXPECT_GT(each.predicted.seconds, std::exchange(previous_seconds, each.predicted.seconds))
        << describe(each.observed.run);
  }
}

}  // namespace
}  // namespace orrery::testing
