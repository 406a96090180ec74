#include "model/questions/advise.hpp"

#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {
namespace {

using model::Advice;
using model::Candidate;

std::vector<Candidate> two_runtimes(double interval_factor) {
  std::vector<Candidate> candidates;
  const auto add = [&](const std::string& runtime, const std::map<int, double>& seconds_by_nodes) {
    for (const auto& [nodes, seconds] : seconds_by_nodes) {
      Candidate& candidate = candidates.emplace_back();
      candidate.run =
          run_of("workload=nbody bodies=8 runtime=" + runtime + " nodes=" + std::to_string(nodes));
      candidate.prediction.seconds = seconds;
      candidate.prediction.low_seconds = seconds / interval_factor;
      candidate.prediction.high_seconds = seconds * interval_factor;
    }
  };
  add("mpi", {{1, 110}, {4, 34}, {16, 10}, {64, 8}});
  add("starpu", {{1, 100}, {4, 30}, {16, 15}, {64, 40}});
  return candidates;
}

std::string summary_of(const Advice& advice) {
  if (advice.choice == nullptr) return advice.question + " none";
  return advice.question + " " + column_text(advice.choice->run, "runtime") + " " +
         std::to_string(advice.choice->run.nodes) + (advice.certain ? "" : "?");
}

std::vector<std::string> advised(double interval_factor, const model::Constraints& constraints) {
  const std::vector<Candidate> candidates = two_runtimes(interval_factor);
  std::vector<std::string> list;
  for (const Advice& advice : advise(candidates, constraints)) list.push_back(summary_of(advice));
  return list;
}

TEST(Advise, FindsTheBestTheLimitsAndTheCrossover) {
  EXPECT_EQ(advised(1.01, {}),
            (std::vector<std::string>{"fastest mpi 64", "cheapest starpu 1", "scaling_stops mpi 64",
                                      "scaling_stops starpu 16", "overtakes mpi 16"}));
}

TEST(Advise, HonoursTheDeadlineAndTheFloor) {
  EXPECT_EQ(advised(1.01, {.deadline_seconds = 30})[1], "cheapest mpi 16");
  EXPECT_EQ(advised(1.01, {.deadline_seconds = {}, .least_efficiency = 0.7})[0],
            "fastest starpu 4");
  EXPECT_EQ(advised(1.01, {.deadline_seconds = 8})[0], "fastest none");
}

TEST(Advise, CannotTellWhereIntervalsOverlap) {
  const std::vector<std::string> list = advised(1.2, {});
  EXPECT_EQ(list.front(), "fastest mpi 64?");
  EXPECT_EQ(list.back(), "overtakes mpi 16?");
}

}  // namespace
}  // namespace orrery::testing
