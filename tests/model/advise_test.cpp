#include "questions/advise.hpp"

#include <deque>

#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {
namespace {

using calibrate::Candidate;
using questions::Advice;

struct TwoRuntimes {
  std::deque<calibrate::Prediction> predictions;
  std::vector<Candidate> candidates;

  explicit TwoRuntimes(double interval_factor) {
    const auto add = [&](const std::string& runtime,
                         const std::map<int, double>& seconds_by_nodes) {
      for (const auto& [nodes, seconds] : seconds_by_nodes) {
        calibrate::Prediction& prediction = predictions.emplace_back();
        prediction.seconds = seconds;
        prediction.low_seconds = seconds / interval_factor;
        prediction.high_seconds = seconds * interval_factor;
        // MPI draws less power, and StarPU's nodes cost less.
        prediction.consumption.rates = {model::Rate{}, model::Rate{nodes / 3600.0},
                                        model::Rate{nodes * (runtime == "mpi" ? 0.5 : 1)},
                                        model::Rate{runtime == "mpi" ? 10.0 * nodes : 1}};
        candidates.push_back({run_of("workload=nbody bodies=8 runtime=" + runtime +
                                     " nodes=" + std::to_string(nodes)),
                              &prediction});
      }
    };
    add("mpi", {{1, 110}, {4, 34}, {16, 10}, {64, 8}});
    add("starpu", {{1, 100}, {4, 30}, {16, 15}, {64, 40}});
  }
};

/// As if the two shared no doubt at all.
calibrate::Estimate unpaired_ratio(const Candidate& first, const Candidate& second) {
  if (&first == &second) return {};
  const calibrate::Prediction& a = *first.prediction;
  const calibrate::Prediction& b = *second.prediction;
  return {b.seconds / a.seconds, b.low_seconds / a.high_seconds, b.high_seconds / a.low_seconds};
}

std::string summary_of(const Advice& advice) {
  if (advice.choice == nullptr) return advice.question + " none";
  return advice.question + " " + column_text(advice.choice->run, "runtime") + " " +
         std::to_string(advice.choice->run.nodes) + (advice.certain ? "" : "?");
}

std::vector<std::string> advised(double interval_factor,
                                 const questions::Constraints& constraints) {
  const TwoRuntimes all(interval_factor);
  std::vector<std::string> list;
  for (const Advice& advice :
       advise(all.candidates, questions::References(all.candidates), constraints, unpaired_ratio))
    list.push_back(summary_of(advice));
  return list;
}

TEST(Advise, FindsTheBestTheLimitsAndTheCrossover) {
  EXPECT_EQ(advised(1.01, {}),
            (std::vector<std::string>{"fastest mpi 64", "cheapest starpu 1", "scaling_stops mpi 4",
                                      "scaling_stops starpu 4", "overtakes mpi 16"}));
}

TEST(Advise, ScalingStopsOnlyOnceTheDataFits) {
  TwoRuntimes all(1.01);
  const auto mpi = std::span(all.candidates).first(4);
  EXPECT_EQ(questions::scaling_stop(mpi, mpi[0]), 1U);
  all.predictions[0].fits = all.predictions[1].fits = false;
  EXPECT_EQ(questions::scaling_stop(mpi, mpi[0]), 2U);
}

TEST(Advise, HonoursTheDeadlineAndTheFloor) {
  EXPECT_EQ(advised(1.01, {.deadline_seconds = 30})[1], "cheapest mpi 16");
  EXPECT_EQ(advised(1.01, {.deadline_seconds = {}, .least_efficiency = 0.7})[0],
            "fastest starpu 4");
  EXPECT_EQ(advised(1.01, {.deadline_seconds = 8})[0], "fastest none");
}

TEST(Advise, MinimisesEnergyOrCost) {
  using model::Quantity;
  EXPECT_EQ(
      advised(1.01, {.deadline_seconds = {}, .minimised = {Quantity::energy, Quantity::cost}}),
      (std::vector<std::string>{"least_energy mpi 1", "least_cost starpu 16"}));
}

TEST(Advise, CannotTellWhereIntervalsOverlap) {
  const std::vector<std::string> list = advised(1.2, {});
  EXPECT_EQ(list.front(), "fastest mpi 64?");
  EXPECT_EQ(list.back(), "overtakes mpi 16?");
}

}  // namespace
}  // namespace orrery::testing
