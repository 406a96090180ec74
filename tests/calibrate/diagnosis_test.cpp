#include "calibrate/fit/diagnosis.hpp"

#include <fmt/ranges.h>

#include "calibrate/posterior/posterior.hpp"
#include "tests/calibrate/synthetic_machine.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using calibrate::Observation;

class Diagnosis : public ::testing::Test {
 protected:
  static constexpr double link_bytes_per_second = 12.5e9;

  static scenarios::Run pingpong(long bytes) {
    return run_of(fmt::format("workload=pingpong nodes=2 bytes={}", bytes));
  }

  /// At that share of the links' bandwidth.
  void observe_messages(double efficiency) {
    for (long bytes = 8; bytes <= 1 << 23; bytes *= 2) {
      observations_.push_back(
          {pingpong(bytes),
           {4e-6 + static_cast<double>(bytes) / (efficiency * link_bytes_per_second)}});
    }
  }

  std::string warnings_of_the_fit() {
    model_ = calibrate::fit(observations_, model_.platform);
    return fmt::to_string(fmt::join(calibrate::misfit_warnings(model_), "\n"));
  }

  calibrate::Prediction answer_to(const scenarios::Run& run) const {
    return calibrate::predict(model_, model_.platform, std::vector{run}).front();
  }

  model::Model model_{
      platforms::new_platform({{"nodes", "8"}, {"gpus", "1"}, {"bandwidth", "12.5GBps"}})};
  std::vector<Observation> observations_;
};

TEST_F(Diagnosis, SaysNothingOfRunsThatFit) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    SyntheticMachine machine(seed);
    model_.platform = machine.platform();
    observations_.clear();
    for (long bytes = 8; bytes <= 1 << 23; bytes *= 4)
      observations_.push_back(machine.measure(pingpong(bytes), 5));
    EXPECT_EQ(warnings_of_the_fit(), "") << seed;
  }
}

TEST_F(Diagnosis, NamesRunsThatBeatTheWireAndPredictsNoneThatDo) {
  observe_messages(8);
  const std::string warnings = warnings_of_the_fit();
  EXPECT_TRUE(contains(warnings, "beat the platform's links; their ranks probably shared a node"));
  EXPECT_TRUE(contains(warnings, "bytes=8388608"));
  const calibrate::Prediction answer = answer_to(pingpong(50'000'000));
  EXPECT_GE(answer.low_seconds, 50e6 / link_bytes_per_second);
  EXPECT_NE(answer.basis, model::Basis::fitted);
  EXPECT_TRUE(contains(answer.warnings.back(), "faster than the platform's links"));
}

TEST_F(Diagnosis, HoldsALibraryOnlyToTheBytesThatAnyAlgorithmSends) {
  // As fast as if each block entered each node once, and not once for each of its ranks.
  const auto observe = [&](const char* algorithm) {
    observations_.clear();
    for (const long bytes : {1 << 14, 1 << 16, 1 << 18}) {
      observations_.push_back(
          {run_of(fmt::format("workload=allgather nodes=4 ranks_per_node=8 steps=1 bytes={} {}",
                              bytes, algorithm)),
           {1.2 * 24 * static_cast<double>(bytes) / link_bytes_per_second}});
    }
  };
  observe("library=mpich");
  EXPECT_FALSE(contains(warnings_of_the_fit(), "beat the platform's links"));
  observe("algorithm=recursive_doubling");
  EXPECT_TRUE(contains(warnings_of_the_fit(), "beat the platform's links"));
}

TEST_F(Diagnosis, NamesRunsThatBeatAPeak) {
  for (const double bodies : {1e5, 2e5, 4e5})
    observations_.push_back({SyntheticMachine::nbody(1, bodies), {10 * bodies * bodies * 1e-14}});
  const std::string warnings = warnings_of_the_fit();
  EXPECT_TRUE(contains(warnings, "3 runs beat the platform's peaks"));
  EXPECT_TRUE(contains(warnings, "bodies=400000"));
}

TEST_F(Diagnosis, NamesALateSlowdownAndHoldsItInTheInterval) {
  observe_messages(0.9);
  const auto slowed = std::span(observations_).last(3);
  for (double factor = 1; Observation & observation : slowed)
    observation.measured_seconds.front() *= factor *= 1.7;
  const std::string warnings = warnings_of_the_fit();
  EXPECT_TRUE(contains(warnings, "the fit misses"));
  EXPECT_TRUE(contains(warnings, "or more, so a cost that the model lacks probably sets in there"));
  for (const Observation& observation : slowed) {
    const calibrate::Prediction answer = answer_to(observation.run);
    EXPECT_LE(answer.low_seconds, observation.median_seconds()) << describe(observation.run);
    EXPECT_GE(answer.high_seconds, observation.median_seconds()) << describe(observation.run);
  }
}

TEST_F(Diagnosis, NamesTwoPopulations) {
  observe_messages(0.9);
  for (Observation& observation : observations_) {
    const double seconds = observation.median_seconds();
    observation.measured_seconds = {seconds, 2.02 * seconds, 1.01 * seconds, 2 * seconds};
  }
  const std::string warnings = warnings_of_the_fit();
  EXPECT_TRUE(contains(warnings, "21 runs form two populations, 2 times apart"));
  EXPECT_TRUE(contains(warnings, "workload=pingpong"));
}

TEST_F(Diagnosis, NamesTheNodeCountThatIsOff) {
  for (const long nodes : {1, 2, 3, 4, 6, 8}) {
    for (const double bodies : {3e5, 6e5, 12e5}) {
      const double seconds = 10 * 3e-12 * bodies * bodies / static_cast<double>(nodes);
      observations_.push_back(
          {SyntheticMachine::nbody(nodes, bodies), {seconds * (nodes == 3 ? 1.6 : 1)}});
    }
  }
  EXPECT_TRUE(contains(warnings_of_the_fit(),
                       "misses 3 of 18 nbody runs by over 25%; all have nodes=3, so those runs"));
}

}  // namespace
}  // namespace orrery::testing
