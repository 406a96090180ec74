#include <algorithm>
#include <random>

#include "scenarios/applications/taskgraph/task_graph.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using namespace scenarios;

TEST(Blocks, CoverTheItemsOnceAndOwnersInvertThem) {
  for (long owners = 1; owners < 12; ++owners) {
    for (long items = 1; items < 30; ++items) {
      long next = 0;
      for (long owner = 0; owner < owners; ++owner) {
        const Range block = block_of(owner, owners, items);
        ASSERT_EQ(block.first, next);
        for (; next < block.end; ++next) ASSERT_EQ(owner_of(next, owners, items), owner);
      }
      ASSERT_EQ(next, items);
    }
  }
}

TEST(TaskGraph, ConsumersMirrorInputs) {
  std::mt19937 random(1);
  const auto up_to = [&](long most) { return 1 + static_cast<long>(random() % most); };
  for (std::size_t trial = 0; trial < 330; ++trial) {
    const TaskGraph graph(
        completed(scenarios::Run{.workload = applications::taskgraph(), .steps = up_to(9)}
                      .set(arguments::width, up_to(20))
                      .set(arguments::pattern, static_cast<Pattern>(trial % names<Pattern>.size()))
                      .set(arguments::radix, up_to(7) - 1)
                      .set(arguments::period, up_to(3))));
    SCOPED_TRACE(describe(graph.run()));
    std::vector<std::array<long, 3>> upstream;
    std::vector<std::array<long, 3>> downstream;
    std::vector<long> points;
    for (long step = 0; step < graph.steps(); ++step) {
      for (long point = graph.live_points(step).first; point < graph.live_points(step).end;
           ++point) {
        graph.inputs(step, point, points);
        ASSERT_EQ(std::ranges::adjacent_find(points, std::greater_equal()), points.end());
        for (const long input : points) upstream.push_back({step, input, point});
        graph.consumers(step, point, points);
        for (const long consumer : points) downstream.push_back({step + 1, point, consumer});
      }
    }
    std::ranges::sort(upstream);
    ASSERT_EQ(upstream, downstream);
  }
}

TEST(TaskGraph, RandomNearestKeepsItsFraction) {
  const TaskGraph graph(completed(scenarios::Run{.workload = applications::taskgraph(), .steps = 4}
                                      .set(arguments::width, 2000)
                                      .set(arguments::pattern, Pattern::random_nearest)
                                      .set(arguments::radix, 11)
                                      .set(arguments::fraction, 0.3)));
  EXPECT_NEAR(static_cast<double>(totals_of(graph).dependencies) / (3 * 2000), 1 + 10 * 0.3, 0.06);
}

}  // namespace
}  // namespace orrery::testing
