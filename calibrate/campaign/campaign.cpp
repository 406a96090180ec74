#include "calibrate/campaign/campaign.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <map>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "calibrate/campaign/balance.hpp"
#include "calibrate/campaign/duration.hpp"
#include "calibrate/campaign/launch.hpp"
#include "scenarios/applications/application.hpp"
#include "scenarios/table/columns.hpp"
#include "support/error.hpp"
#include "support/progress.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

namespace orrery::calibrate {
namespace {

using scenarios::Run;

/// Keeps a command line far below the system's limit.
constexpr std::size_t most_requests_a_launch = 200;

/// After this many launches in a row without a result, the fault is not in the points.
constexpr int most_barren_launches = 3;

scenarios::Measurement measurement_of(const Run& run, const scenarios::Result& result,
                                      const std::optional<Balance>& balance) {
  scenarios::Measurement measurement{
      run,
      result.seconds,
      {{"setup_seconds", fmt::format("{:.6g}", result.setup_seconds)},
       {"tasks", std::to_string(result.counts.tasks)},
       {"messages", std::to_string(result.counts.messages)},
       {"message_bytes", std::to_string(result.counts.message_bytes)},
       {"energy", result.energy ? fmt::to_string(*result.energy) : ""},
       {"hardware", result.hardware},
       {"libraries", result.libraries},
       {"worker_balance", balance ? fmt::format("{:.3g}", balance->evenness) : ""},
       {"lost_cpu_share",
        result.lost_cpu_share ? fmt::format("{:.4f}", *result.lost_cpu_share) : ""}}};
  // A GPU's counter advances about ten times a second.
  constexpr double least_metered_seconds = 0.5;
  if (result.gpu_joules > 0 && result.seconds >= least_metered_seconds)
    measurement.notes["gpu_joules"] = fmt::format("{:.6g}", result.gpu_joules);
  for (const scenarios::PhaseName& phase : run.workload->traits().phase_names) {
    double seconds = 0;
    for (const int part : phase.all) seconds += result.phase_seconds.at(part);
    measurement.notes[std::string(scenarios::phase_prefix) + phase.name] =
        fmt::format("{:.6g}", seconds);
  }
  return measurement;
}

}  // namespace

/// The state of one call of `run`.
struct Campaign::Pass {
  Progress progress;
  std::mt19937_64 random;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  /// Set once the planned rows are done, and more are measured only to reduce noise.
  std::optional<double> budget_seconds{};
  long rows = 0;
  long disturbed_rows = 0;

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
    if (!trimmed(options_.machine).empty()) run.machine = options_.machine;
    run = as_measured(std::move(run), launcher.allocation().machine);
    const auto [entry, is_new] = index_of.try_emplace(scenarios::describe(run), points_.size());
    if (is_new) points_.push_back({run});
    points_[entry->second].repetitions += repetitions;
  }
  if (options_.again) {
    std::string plan;
    for (const auto& [run, index] : index_of)
      plan += fmt::format("{} {}\n", run, points_[index].repetitions);
    source_ =
        fmt::format("again {:08x}", static_cast<std::uint32_t>(std::hash<std::string>()(plan)));
  }
  count_stored_rows(index_of);
}

void Campaign::count_stored_rows(const std::map<std::string, std::size_t>& index_of) {
  const scenarios::RunTable table = scenarios::read_growing_table(
      table_, options_.again ? scenarios::Cells::keep : scenarios::Cells::drop);
  const std::size_t source = std::ranges::find(table.columns, "source") - table.columns.begin();
  std::vector<long> own_rows(points_.size());
  for (const scenarios::Row& row : table.rows) {
    const auto found = index_of.find(scenarios::describe(row.run));
    if (found == index_of.end() || row.origin != scenarios::Origin::measured || !row.seconds) {
      continue;
    }
    points_[found->second].seconds.push_back(*row.seconds);
    if (source < row.cells.size() && row.cells[source] == source_) ++own_rows[found->second];
  }
  if (!options_.again) return;
  // Each completed run of this command has added one round of every point's rows.
  long rounds = std::numeric_limits<long>::max();
  for (std::size_t index = 0; index < points_.size(); ++index) {
    rounds = std::min(rounds, own_rows[index] / points_[index].repetitions);
  }
  for (std::size_t index = 0; index < points_.size(); ++index) {
    Point& point = points_[index];
    point.repetitions =
        std::ssize(point.seconds) + (rounds + 1) * point.repetitions - own_rows[index];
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
  if (options_.noise && repeat == Repeat::until_quiet) {
    pass.budget_seconds = options_.budget_seconds;
    measure_while([&](const Point& point) {
      return std::ssize(point.seconds) < options_.most_repetitions &&
             noise_of(point.seconds) > *options_.noise;
    });
  }
  if (pass.disturbed_rows == 0) return;
  warn(fmt::format(
      "the machine is busy: in {} of {} new rows of {}, other jobs kept the run from its cores for "
      "over {:g}% of the time (see lost_cpu_share); measure on an idle machine, or with "
      "--exclusive under Slurm",
      pass.disturbed_rows, pass.rows, table_.string(), 100 * scenarios::tolerated_lost_cpu_share));
}

void Campaign::record(Point& point, const scenarios::Result& result, Pass& pass) {
  const bool disturbed = result.lost_cpu_share > scenarios::tolerated_lost_cpu_share;
  if (disturbed && point.retried++ < options_.retries) return;
  const std::optional<Balance> balance = balance_of(point.run, result);
  scenarios::Measurement measurement = measurement_of(point.run, result, balance);
  if (options_.again && point.missing() > 0) measurement.notes["source"] = source_;
  scenarios::append_measurements(table_, {{measurement}});
  point.seconds.push_back(result.seconds);
  ++pass.rows;
  if (disturbed) ++pass.disturbed_rows;
  pass.progress.advance();
  if (!balance || balance->idle_workers == 0 || std::exchange(point.warned_of_idleness, true))
    return;
  warn(fmt::format(
      "{}: {}, so its time is that of fewer workers; `orrery selftest` looks for the cause",
      scenarios::describe(point.run), balance->idleness(point.run)));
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
    const auto on_result = [&](std::size_t index, const scenarios::Result& result) {
      record(*batch[index], result, pass);
      return pass.has_time();
    };
    const LaunchOutcome outcome = launch(launcher_, requests, options_.timeout_seconds, on_result);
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
  // Normalise it as the table's reader does, or the stored rows would never match the run.
  scenarios::set_column(run, "machine", std::string(run.machine.empty() ? machine : run.machine));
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
