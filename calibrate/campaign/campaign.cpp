#include "calibrate/campaign/campaign.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <map>
#include <random>

#include <fmt/format.h>

#include "calibrate/campaign/duration.hpp"
#include "calibrate/campaign/launch.hpp"
#include "scenarios/columns.hpp"
#include "support/error.hpp"
#include "support/progress.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

using scenarios::Run;

/// Keeps a command line far below the system's limit.
constexpr std::size_t most_requests_a_launch = 200;

/// After this many launches in a row without a result, the fault is not in the points.
constexpr int most_barren_launches = 3;

scenarios::Measurement measurement_of(const Run& run, const scenarios::Result& result) {
  return {run,
          result.seconds,
          {{"setup_seconds", fmt::format("{:.6g}", result.setup_seconds)},
           {"tasks", std::to_string(result.counts.tasks)},
           {"messages", std::to_string(result.counts.messages)},
           {"message_bytes", std::to_string(result.counts.message_bytes)},
           {"energy", result.energy ? fmt::to_string(*result.energy) : ""},
           {"hardware", result.hardware},
           {"libraries", result.libraries}}};
}

}  // namespace

/// What lasts for one call of `run`.
struct Campaign::Pass {
  Progress progress;
  std::mt19937_64 random;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  /// Set once only the noise asks for more rows.
  std::optional<double> budget_seconds{};

  bool has_time() const {
    return !budget_seconds || std::chrono::steady_clock::now() - start <
                                  std::chrono::duration<double>(*budget_seconds);
  }
};

Campaign::Campaign(const Launcher& launcher, std::span<const Run> runs, long repetitions,
                   std::filesystem::path table, CampaignOptions options)
    : launcher_(launcher), table_(std::move(table)), options_(std::move(options)) {
  std::map<std::string, std::size_t> index_of;
  for (Run run : runs) {
    if (!options_.machine.empty()) run.machine = options_.machine;
    run = as_measured(std::move(run), launcher.allocation().machine);
    const auto [entry, is_new] = index_of.try_emplace(scenarios::describe(run), points_.size());
    if (is_new) points_.push_back({run});
    points_[entry->second].repetitions += repetitions;
  }
  if (!std::filesystem::exists(table_) || std::filesystem::is_empty(table_)) return;
  for (const scenarios::Row& row : scenarios::read_run_table(table_).rows) {
    const auto found = index_of.find(scenarios::describe(row.run));
    if (found == index_of.end() || row.origin != scenarios::Origin::measured || !row.seconds) {
      continue;
    }
    points_[found->second].seconds.push_back(*row.seconds);
    if (options_.again) ++points_[found->second].repetitions;
  }
}

double Campaign::expected_seconds(const Point& point) {
  // Set-up, warm-up and the check of the answer come on top of the timed steps.
  constexpr double untimed_seconds = 0.02;
  const double timed_seconds =
      point.seconds.empty() ? rough_seconds(point.run, Speeds{}) : median(point.seconds);
  return point.missing() * (untimed_seconds + timed_seconds * (1 + 1.0 / point.run.steps));
}

double Campaign::expected_seconds() const {
  double seconds = 0;
  std::map<std::string, long> launches;
  for (const Point& point : points_) {
    seconds += expected_seconds(point);
    long& count = launches[launch_key(point.run)];
    count = std::max(count, point.missing());
  }
  for (const auto& [key, count] : launches) seconds += count * launch_seconds;
  return seconds;
}

void Campaign::run(const std::string& title, Repeat repeat) {
  long missing = 0;
  for (const Point& point : points_) missing += point.missing();
  // An unwritable table should show before the first long run, not after it.
  if (missing > 0) scenarios::append_measurements(table_, {});
  const Interruption interruption;
  Pass pass{Progress(title, missing), std::mt19937_64(options_.seed)};

  const auto measure_while = [&](const std::function<bool(const Point&)>& wanted) {
    const auto open = [&](const Point& point) { return !point.failure && wanted(point); };
    while (pass.has_time() && std::ranges::any_of(points_, open)) measure_once(open, pass);
  };
  measure_while([](const Point& point) { return point.missing() > 0; });
  if (!options_.noise || repeat == Repeat::as_planned) return;
  pass.budget_seconds = options_.budget_seconds;
  measure_while([&](const Point& point) {
    return std::ssize(point.seconds) < options_.most_repetitions &&
           noise_of(point.seconds) > *options_.noise;
  });
}

// Each repetition has a launch of its own and a new order, so that drift and the luck of one
// launch show as noise instead of as a difference between points.
void Campaign::measure_once(const std::function<bool(const Point&)>& wanted, Pass& pass) {
  Batch chosen;
  for (Point& point : points_) {
    if (wanted(point)) chosen.push_back(&point);
  }
  std::ranges::shuffle(chosen, pass.random);
  std::vector<Batch> batches;
  std::map<std::string, std::size_t> open_batch;
  for (Point* point : chosen) {
    const auto [entry, is_new] = open_batch.try_emplace(launch_key(point->run));
    if (is_new || batches[entry->second].size() == most_requests_a_launch) {
      entry->second = batches.size();
      batches.emplace_back();
    }
    batches[entry->second].push_back(point);
  }
  for (Batch& batch : batches) measure_batch(std::move(batch), pass);
}

void Campaign::measure_batch(Batch batch, Pass& pass) {
  for (int barren_launches = 0; !batch.empty() && pass.has_time();) {
    std::vector<scenarios::Request> requests;
    for (const Point* point : batch) requests.push_back({point->run});
    const auto record = [&](std::size_t index, const scenarios::Result& result) {
      scenarios::append_measurements(table_, {{measurement_of(batch[index]->run, result)}});
      batch[index]->seconds.push_back(result.seconds);
      pass.progress.advance();
      return pass.has_time();
    };
    const LaunchOutcome outcome = launch(launcher_, requests, options_.timeout_seconds, record);
    if (Interruption::happened()) {
      throw std::runtime_error(fmt::format(
          "interrupted; {} has every finished run, and the same command continues from there",
          table_.string()));
    }
    batch.erase(batch.begin(), batch.begin() + static_cast<long>(outcome.finished));
    if (!outcome.failure) continue;

    warn(fmt::format("{}: {}", scenarios::describe(batch.front()->run), outcome.failure->message));
    const bool barren = outcome.finished == 0 && !outcome.failure->bad_input;
    barren_launches = barren ? barren_launches + 1 : 0;
    const std::size_t lost = barren_launches < most_barren_launches ? 1 : batch.size();
    if (lost > 1) warn(fmt::format("skipping {} more runs that start the same way", lost - 1));
    for (Point* point : std::span(batch).first(lost)) {
      point->failure = outcome.failure;
      pass.progress.advance(point->missing());
    }
    batch.erase(batch.begin(), batch.begin() + static_cast<long>(lost));
  }
}

void Campaign::throw_if_failed() const {
  long failed = 0;
  bool all_refused = true;
  for (const Point& point : points_) {
    if (!point.failure) continue;
    ++failed;
    all_refused = all_refused && point.failure->bad_input;
  }
  if (failed == 0) return;
  const std::string message = fmt::format(
      "{} of {} runs failed, for the reasons above; {} has the others, and the same command tries "
      "the failed ones again",
      failed, points_.size(), table_.string());
  if (all_refused) throw InputError(message);
  throw std::runtime_error(message);
}

Run as_measured(Run run, const std::string& machine) {
  if (run.machine.empty()) run.machine = machine;
  if (run.program.empty()) run.program = "orrery";
  if (!run.api) {
    run.api =
        run.variant == scenarios::Variant::llvm ? scenarios::Api::openmp : scenarios::Api::hip;
  }
  return run;
}

double noise_of(const std::vector<double>& values) {
  // For normal noise: sigma is 1.4826 MAD, and the median's error 1.2533 times the mean's.
  constexpr double error_per_deviation = 1.4826 * 1.2533;
  if (values.size() < 3) return std::numeric_limits<double>::infinity();
  const double middle = median(values);
  std::vector<double> deviations;
  for (const double value : values) deviations.push_back(std::abs(value - middle));
  return error_per_deviation * median(deviations) / std::sqrt(values.size()) / middle;
}

}  // namespace orrery::calibrate
