#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "calibrate/fit/validate.hpp"
#include "platforms/generate.hpp"
#include "tests/described.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using namespace calibrate;

/// The timings here are of closed forms: a unit of `a` takes 3 ns and one of `b` 1 ns.
class FittedApplication : public ::testing::Test {
 protected:
  model::Model fitted(const std::string& table, const FitOptions& options = {}) const {
    const std::vector tables{scenarios::parse_run_table(table, "t.csv")};
    return fit(observations_of(tables, platform_), platform_, options);
  }

  calibrate::Prediction ask(const model::Model& model, const std::string& settings) const {
    const std::vector runs{app_.run(settings)};
    return calibrate::predict(model, model.platform, runs).front();
  }

  static double phase_seconds(const calibrate::Prediction& prediction, const std::string& name) {
    const auto phase = std::ranges::find(prediction.phases, name, &calibrate::PhaseShare::name);
    return phase == prediction.phases.end() ? -1 : phase->seconds;
  }

  const InUse app_{
      "name = 'app'\nmemory = 'held / ranks'\n[sizes]\nn = 1e10\nheld = 1e12\n"
      "[[phase]]\nname = 'a'\nwork = 'n / ranks'\n"
      "[[phase]]\nname = 'b'\nwork = 'n / ranks'\n"
      "[[phase]]\nname = 'sum'\ncollective = 'allreduce'\nbytes = 8\n"};
  const platforms::Platform platform_ = platforms::new_platform({{"nodes", "64"}, {"gpus", "1"}});
  const std::string totals_ = "nodes,seconds\n1,40\n2,20\n4,10\n";
};

TEST_F(FittedApplication, ThreeTimesGiveTheCurveAndOnlyTheSumOfThePhases) {
  const calibrate::Prediction prediction = ask(fitted(totals_), "nodes=32");
  EXPECT_NEAR(prediction.seconds, 40.0 / 32, 0.02);
  EXPECT_EQ(prediction.basis, model::Basis::extrapolated);
  EXPECT_NEAR(phase_seconds(prediction, "a + b"), 40.0 / 32, 0.02);
}

TEST_F(FittedApplication, TimingsByPhaseSplitTheSum) {
  const model::Model model = fitted("nodes,seconds,seconds_a\n1,40,30\n2,20,\n4,10,7.5\n");
  const calibrate::Prediction prediction = ask(model, "nodes=8");
  EXPECT_NEAR(phase_seconds(prediction, "a"), 30.0 / 8, 0.05);
  EXPECT_NEAR(phase_seconds(prediction, "b"), 10.0 / 8, 0.05);
  EXPECT_EQ(model_text(model::parse_model(model_text(model), "m.json")), model_text(model));
}

TEST_F(FittedApplication, FindsWhereTheWorkingSetComesToFit) {
  // From a working set of 1.6e7 / 8 down, a unit takes half the time. The cache is 2 MiB.
  const model::Model model =
      fitted("nodes,held,seconds\n1,4e9,40\n2,4e9,20\n4,4e9,10\n8,1.6e7,2.5\n16,1.6e7,1.25\n");
  EXPECT_NEAR(ask(model, "nodes=32 held=1.6e7").seconds / (20.0 / 32), 1, 0.05);
  EXPECT_NEAR(ask(model, "nodes=32 held=1e11").seconds / (40.0 / 32), 1, 0.1);
}

TEST_F(FittedApplication, InventsNoCacheFarFromTheStatedMemory) {
  // The same speed-up, where a rank still has 60 times what its cache holds.
  const model::Model model =
      fitted("nodes,held,seconds\n1,4e9,40\n2,4e9,20\n4,4e9,10\n8,1e9,2.5\n16,1e9,1.25\n");
  for (const model::Parameter& parameter : model.costs.parameters.all()) {
    if (!parameter.name.ends_with("working_set_factor")) continue;
    EXPECT_GE(parameter.value, 0.25);
  }
  EXPECT_GT(ask(model, "nodes=64 held=1e9").seconds, 0.95 * 20.0 / 64);
}

TEST_F(FittedApplication, CrossingIntoTheCacheWidensTheInterval) {
  const model::Model model = fitted(totals_);
  const calibrate::Prediction outside = ask(model, "nodes=4");
  const calibrate::Prediction inside = ask(model, "nodes=4 held=1e5");
  EXPECT_LT(inside.seconds, 0.8 * outside.seconds);
  EXPECT_LT(outside.high_seconds / outside.low_seconds, 1.2);
  EXPECT_GT(inside.high_seconds, outside.seconds);
  EXPECT_EQ(inside.basis, model::Basis::extrapolated);
  EXPECT_TRUE(contains(inside.warnings.front(), "fits in cache"));
}

TEST_F(FittedApplication, MovesToAnotherDeviceByTheDataSheetAndSaysSo) {
  const model::Model model = fitted(totals_);
  const calibrate::Prediction on_gpus = ask(model, "nodes=4 device=gpu");
  EXPECT_NEAR(on_gpus.seconds / (10 * 50e9 / 20e12), 1, 0.05);
  EXPECT_EQ(on_gpus.basis, model::Basis::assumed);
}

TEST_F(FittedApplication, KeepsACalibratedMachinesCosts) {
  model::CostModel machine = model::CostModel::assumed_for(platform_);
  machine.parameters.set({"network.overhead", "s", 0.1, 0.01, model::ParameterKind::cost, true});
  const model::Model model =
      fitted("nodes,n,seconds\n1,1e10,40\n1,2e10,80\n", {.machine_costs = machine});
  // Recursive doubling takes five rounds.
  EXPECT_NEAR(phase_seconds(ask(model, "nodes=32"), "sum"), 5 * 0.1, 0.03);
}

TEST(PublishedApplications, ArePredictedFromTheirSmallRuns) {
  SKIP_WITHOUT_SHARED_DATA();
  const auto folder = shared_dir() / "cases/applications";
  const auto cases = nlohmann::json::parse(read_file(folder / "cases.json", 1 << 20));
  double sum = 0;
  for (const auto& [name, about] : cases.items()) {
    const InUse app(read_file(folder / about["application"].get<std::string>(), 1 << 20));
    std::map<std::string, std::string> settings;
    const std::vector<std::string> words = split(about["platform"].get<std::string>(), ' ');
    for (std::size_t i = 0; i < words.size(); i += 2)
      settings[normalized_name(words[i].substr(2))] = words[i + 1];
    if (settings.contains("gpu_model")) settings.emplace("gpus", "1");
    const auto platform = platforms::new_platform(settings);
    const std::vector tables{scenarios::read_run_table(folder / (name + ".csv"))};
    const Condition large(fmt::format("nodes>{}", about["fit_nodes"].get<long>()));
    const double error =
        accuracy_of(validate(observations_of(tables, platform), platform, large).comparisons)
            .mean_error;
    if (name.starts_with("lammps")) {
      EXPECT_LT(error, 0.2);
    }
    sum += error;
  }
  EXPECT_LT(sum / static_cast<double>(cases.size()), 0.15);
}

}  // namespace
}  // namespace orrery::testing
