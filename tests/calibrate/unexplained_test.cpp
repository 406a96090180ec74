// The timings here are of closed forms, so the right answers are known.

#include <fmt/format.h>

#include "calibrate/fit/diagnosis.hpp"
#include "calibrate/fit/fit.hpp"
#include "platforms/generate.hpp"
#include "questions/explain.hpp"
#include "support/random.hpp"
#include "tests/described.hpp"
#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {
namespace {

constexpr const char* timings_alone = "name = 'app'\nwork = 'size'\n[sizes]\nsize = 1.0\n";

/// An application, fitted to the times that a law gives for some node counts.
class Timed {
 public:
  Timed(std::string_view file, const std::vector<long>& node_counts,
        const std::function<double(double)>& seconds_on)
      : app_(file) {
    std::vector<calibrate::Observation> observations;
    for (const long nodes : node_counts)
      observations.push_back({run_on(nodes), {seconds_on(static_cast<double>(nodes))}});
    model_ = calibrate::fit(observations, model_.platform);
  }

  calibrate::Prediction on(long nodes, const std::string& key = "",
                           const std::string& value = "") const {
    const platforms::Platform platform =
        key.empty() ? model_.platform : model_.platform.with(key, value);
    return calibrate::predict(model_, platform, std::vector{run_on(nodes)}).front();
  }

 private:
  scenarios::Run run_on(long nodes) const { return app_.run(fmt::format("nodes={}", nodes)); }

  InUse app_;
  model::Model model_{platforms::new_platform({{"nodes", "256"}})};
};

double amdahl(double nodes) { return 1000 / nodes + 50; }

double width_of(const calibrate::Prediction& prediction) {
  return prediction.high_seconds / prediction.low_seconds;
}

TEST(TimingsAlone, FollowAmdahlsLawAndCallItsSerialPartUnexplained) {
  const calibrate::Prediction answer = Timed(timings_alone, {1, 2, 4, 8, 16, 32}, amdahl).on(128);
  EXPECT_NEAR(answer.seconds / amdahl(128), 1, 0.15);
  EXPECT_LT(answer.low_seconds, amdahl(128));
  EXPECT_GT(answer.high_seconds, amdahl(128));
  const double unexplained_seconds =
      questions::part_seconds_of(answer)[static_cast<std::size_t>(model::Part::unexplained)];
  EXPECT_NEAR(unexplained_seconds / answer.seconds, 50 / amdahl(128), 0.05);
}

TEST(TimingsAlone, TwoNodeCountsGiveAWiderIntervalThanSix) {
  const double of_six = width_of(Timed(timings_alone, {1, 2, 4, 8, 16, 32}, amdahl).on(256));
  EXPECT_GT(width_of(Timed(timings_alone, {16, 32}, amdahl).on(256)), 1.2 * of_six);
}

TEST(TimingsAlone, DoNotDependOnTheUnitOfTime) {
  const double seconds = Timed(timings_alone, {2, 4, 8}, amdahl).on(64).seconds;
  const auto in_hours = [](double nodes) { return amdahl(nodes) / 3600; };
  EXPECT_NEAR(3600 * Timed(timings_alone, {2, 4, 8}, in_hours).on(64).seconds / seconds, 1, 1e-4);
}

TEST(TimingsAlone, HoldMostRunsOfNoisyLawsAndNeverBeatIdealScaling) {
  constexpr long trials = 40;
  long held = 0;
  for (long trial = 0; trial < trials; ++trial) {
    const double serial = std::pow(1e-3, hashed_fraction({trial, 0})) / 10;
    const double waiting = std::pow(1e-3, hashed_fraction({trial, 1})) / 1000;
    const auto law = [&](double nodes) {
      return (1 / nodes + serial + waiting * nodes) *
             (1 + 0.03 * hashed_fraction({trial, 2, std::lround(nodes)}));
    };
    const calibrate::Prediction answer = Timed(timings_alone, {1, 2, 4, 8}, law).on(32);
    held += answer.low_seconds <= law(32) && law(32) <= answer.high_seconds ? 1 : 0;
    EXPECT_GT(answer.seconds, law(8) / 4) << trial;
  }
  EXPECT_GE(held, 0.85 * trials);
}

TEST(Description, ThatIsRightIsBetterAndNarrowerThanTimingsAlone) {
  const calibrate::Prediction alone = Timed(timings_alone, {1, 2, 4}, amdahl).on(64);
  const calibrate::Prediction described = Timed(
                                              "name = 'app'\n"
                                              "[[phase]]\nname = 'divided'\nwork = '1e9 / ranks'\n"
                                              "[[phase]]\nname = 'serial'\nwork = 1e7\n",
                                              {1, 2, 4}, amdahl)
                                              .on(64);
  EXPECT_LT(width_of(described), width_of(alone) / 2);
  EXPECT_NEAR(described.seconds / amdahl(64), 1, 0.1);
}

TEST(Description, ThatIsAnotherProgramsDoesNoHarm) {
  const auto flat = [](double nodes) { return 100 + 100 / (nodes * nodes); };
  for (const std::string& kind : start_kinds()) {
    const Timed timed(start_text(kind), {1, 2, 4, 8}, flat);
    const calibrate::Prediction answer = timed.on(32);
    EXPECT_LT(answer.low_seconds, 1.1 * flat(32)) << kind;
    EXPECT_NEAR(std::log(answer.seconds / flat(32)), 0, std::log(2)) << kind;
  }
}

/// A rank's data fits in the cache of 2 MiB from 32 nodes on.
constexpr const char* comes_to_fit =
    "name = 'app'\nmemory = '5e7 / ranks'\n[[phase]]\nname = 'sweep'\nwork = '1e9 / ranks'\n";

TEST(Description, OfTheUsersOwnGetsNoSpeedUpBeyondIdealFromRunsThatShowNone) {
  const auto law = [](double nodes) { return 1000 / nodes + 4; };
  const Timed timed(comes_to_fit, {1, 2, 4, 8}, law);
  const calibrate::Prediction answer = timed.on(64);
  ASSERT_LT(answer.outcome.seconds, 0.8 * law(8) / 8);
  EXPECT_FALSE(answer.evidence.is_trusted());
  EXPECT_NEAR(answer.seconds / law(64), 1, 0.25);
  EXPECT_LT(answer.low_seconds, law(64));
  EXPECT_GT(answer.high_seconds, law(64));
  // Neither side of a comparison may be judged by its own speed.
  EXPECT_NEAR(timed.on(64, "speed", "0.25x").evidence.trust, answer.evidence.trust, 0.02);
  EXPECT_TRUE(timed.on(6).evidence.is_trusted());
}

TEST(Description, OfTheUsersOwnDoesNotEndALossThatTheRunsShow) {
  // The file lacks the serial part, which is over a quarter of the largest run.
  const calibrate::Prediction answer =
      Timed("name = 'app'\n[[phase]]\nname = 'sweep'\nwork = '1e9 / ranks'\n", {2, 4, 8}, amdahl)
          .on(32);
  EXPECT_NEAR(answer.seconds / amdahl(32), 1, 0.25);
  EXPECT_GT(answer.high_seconds, amdahl(32));
}

TEST(Description, KeepsASpeedUpBeyondIdealThatTheRunsBeginToShow) {
  // Half the time is for misses, whose rate is that of the model's cache.
  const auto law = [](double nodes) {
    return 1000 / nodes * (1 + std::exp(-std::pow(nodes * (2 << 20) / 5e7, 3)));
  };
  const calibrate::Prediction answer = Timed(comes_to_fit, {1, 2, 4, 8, 16, 20, 24}, law).on(64);
  EXPECT_TRUE(answer.evidence.is_trusted());
  EXPECT_NEAR(answer.seconds / law(64), 1, 0.1);
}

TEST(Description, ThatIsNotTrustedStillSaysWhatAnotherMachineChanges) {
  const Timed timed(start_text("stencil"), {1, 2, 4, 8}, amdahl);
  const calibrate::Prediction before = timed.on(16);
  ASSERT_FALSE(before.evidence.is_trusted());
  const calibrate::Prediction after = timed.on(16, "speed", "0.25x");
  EXPECT_GT(after.seconds, 1.1 * before.seconds);
  EXPECT_NEAR(after.correction / before.correction, 1, 0.01);
}

TEST(Description, IsKnownByItsPhasesWhateverItsSizesAndComments) {
  using enum scenarios::Authorship;
  const auto edited = [](const std::string& from, const std::string& to) {
    std::string text(start_text("stencil"));
    return scenarios::authorship_of(text.replace(text.find(from), from.size(), to));
  };
  EXPECT_EQ(edited("side = 512", "side = 96 # Mine."), start);
  EXPECT_EQ(edited("every = 10", "every = 5"), edited_start);
  EXPECT_EQ(scenarios::authorship_of("[[phase]]\nname = 'update'\nwork = 1\n"), own);
}

TEST(Disturbance, OfTheLargestJobDoesNotDecideTheFit) {
  // A task takes 10 ns an iteration, and a step 20 us more. The largest job's overheads are 4 to 16
  // times as long.
  const auto seconds_of = [](long iterations, double slowed) {
    return 100 * (1e-8 * static_cast<double>(iterations) + 20e-6 * slowed);
  };
  const auto run_on = [](long nodes, long iterations) {
    return run_of(
        fmt::format("workload=taskgraph kernel=compute_bound pattern=stencil_1d steps=100 "
                    "nodes={0} width={0} iterations={1}",
                    nodes, iterations));
  };
  std::vector<calibrate::Observation> observations;
  for (const long nodes : {2, 4, 8, 16}) {
    for (long iterations = 16; iterations <= 1 << 20; iterations *= 4) {
      calibrate::Observation& each = observations.emplace_back(run_on(nodes, iterations));
      for (const double slowed :
           nodes == 16 ? std::array{4.0, 8.0, 16.0} : std::array{0.98, 1.0, 1.02})
        each.measured_seconds.push_back(seconds_of(iterations, slowed));
    }
  }
  const model::Model model =
      calibrate::fit(observations, platforms::new_platform({{"nodes", "64"}}));
  const calibrate::Prediction answer =
      calibrate::predict(model, model.platform, std::vector{run_on(64, 16)}).front();
  EXPECT_NEAR(std::log(answer.seconds / seconds_of(16, 1)), 0, std::log(1.5));
  EXPECT_GT(answer.high_seconds, seconds_of(16, 4));
  EXPECT_TRUE(contains(calibrate::misfit_warnings(model).at(0), "nodes=16 are slow and scatter"));
}

}  // namespace
}  // namespace orrery::testing
