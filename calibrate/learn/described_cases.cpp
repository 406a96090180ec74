#include <memory>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "calibrate/fit/interval.hpp"
#include "calibrate/fit/observations.hpp"
#include "calibrate/learn/case.hpp"
#include "calibrate/posterior/posterior.hpp"
#include "scenarios/described/in_use.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::calibrate {
namespace {

std::vector<AssumedPrior> priors_of(const std::string& subject) {
  std::vector<AssumedPrior> all{{"unexplained.computing", 0.002},
                                {"unexplained.overhead", 0.1},
                                {"unexplained.exponent", 0.5, 0.5},
                                // A few cases cannot show a spread, so it stays as assumed.
                                {"unexplained.sd", 1, 0},
                                {"unexplained.by_noise", 1, 0.3},
                                {"by_misfit", 1.4, 0.3},
                                {"walk.sd", 0.15},
                                {"walk.exponent", 0.5, 0.5},
                                {"walk.correction", 1, 0.3},
                                {"walk.costs", 1, 0.3}};
  for (AssumedPrior& prior : all) prior.name.insert(0, subject + '.');
  return all;
}

void fit_case(const nlohmann::json& about, const std::filesystem::path& table,
              const std::filesystem::path& orrery, const std::filesystem::path& model_file) {
  const TemporaryFolder folder;
  std::vector<std::string> words{orrery, "platform", "new", "--out", folder / "platform.xml"};
  std::ranges::copy(split(about.at("platform").get<std::string>(), ' '), std::back_inserter(words));
  output_of(run_process({words}), "making a platform");
  words = {orrery,
           "fit",
           table,
           "--platform",
           folder / "platform.xml",
           "--out",
           model_file,
           "--hold-out",
           fmt::format("nodes>{}", about.at("fit_nodes").get<long>())};
  if (about.contains("application")) {
    words.insert(words.end(),
                 {"--application", table.parent_path() / about["application"].get<std::string>()});
  }
  output_of(run_process({words}), "fitting " + table.string());
}

/// What a user would assume: a worker is as fast as in the largest fitted run of the same series.
/// It has the run's size or, if every run has another, any size.
std::optional<double> ideal_seconds(const model::Model& model, const scenarios::Run& run) {
  const auto share_of = [](const scenarios::Run& each) {
    return each.workload->busiest_share(each, workers_in_use(each));
  };
  for (const bool same_size : {true, false}) {
    const auto key_of = [&](scenarios::Run each) {
      each.steps = 1;
      return series_of(model.costs.resolved(each), same_size);
    };
    const std::string series = key_of(run);
    const Observation* largest = nullptr;
    for (const Observation& each : model.observations) {
      if (key_of(each.run) == series && (largest == nullptr || each.run.nodes > largest->run.nodes))
        largest = &each;
    }
    if (largest != nullptr)
      return largest->median_seconds() * share_of(run) / share_of(largest->run);
  }
  return std::nullopt;
}

Case case_of(const model::Model& model, const std::filesystem::path& table, long fitted_nodes) {
  const std::vector tables{scenarios::read_run_table(table)};
  std::vector<Observation> larger = observations_of(tables, model.platform);
  std::erase_if(larger, [&](const Observation& each) { return each.run.nodes <= fitted_nodes; });
  Case made;
  std::vector<scenarios::Run> runs;
  double ideal_log_errors = 0;
  for (const Observation& each : larger) {
    const std::optional<double> ideal = ideal_seconds(model, each.run);
    if (!ideal) continue;
    ideal_log_errors += std::abs(std::log(*ideal / each.median_seconds()));
    runs.push_back(each.run);
    made.seconds.push_back(each.measured_seconds);
  }
  require(!runs.empty(), "{} has no larger run of a series that was fitted", table.string());
  const std::vector<Prediction> predictions = predict(model, model.platform, runs);
  const std::string& subject = predictions.back().evidence.subject;
  made.priors = priors_of(subject);
  made.predict = [predictions, draws = Draws(model)](const Priors& priors) mutable {
    std::vector<Estimate> estimates;
    for (const Prediction& each : predictions) {
      const Interval time =
          interval_of(draws, each.evidence, each.outcome, each.cost_draws, priors);
      estimates.push_back({time.seconds, time.low_seconds, time.high_seconds});
    }
    return estimates;
  };
  // Unexplained time may help the other cases, but must not make one much worse than ideal scaling.
  constexpr double tolerated_harm = 0.02;
  made.tolerated_log_error = ideal_log_errors / static_cast<double>(runs.size()) + tolerated_harm;
  // Its many runs differ in size and pattern, and so tell more than one curve does.
  made.weight = 12;
  made.error_weight = 4;
  return made;
}

}  // namespace

std::vector<Case> described_cases(const std::filesystem::path& folder, const std::string& set,
                                  const std::filesystem::path& orrery,
                                  const std::filesystem::path& models) {
  const auto all = nlohmann::json::parse(read_file(folder / "cases.json", model::max_model_bytes));
  std::vector<Case> cases;
  for (const auto& [name, about] : all.items()) {
    const std::filesystem::path table = folder / (name + ".csv");
    const std::filesystem::path model_file = models / (name + ".json");
    if (!std::filesystem::exists(model_file)) fit_case(about, table, orrery, model_file);
    scenarios::forget_applications();
    Case& made =
        cases.emplace_back(case_of(model::read_model(model_file), table, about.at("fit_nodes")));
    made.set = set;
    // Cases that name no repository are named after their machine.
    made.source = about.value("/about/repo"_json_pointer, split(name, '-').front());
  }
  return cases;
}

}  // namespace orrery::calibrate
