#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calibrate/campaign/launcher.hpp"
#include "scenarios/table/run_table.hpp"

namespace orrery::calibrate {

struct CampaignOptions {
  /// Fills the runs' `machine`; empty for the allocation's name.
  std::string machine{};
  /// Add the repetitions to the table's existing rows, instead of counting those towards them.
  bool again = false;
  /// How many times a point is measured again because other jobs took its cores.
  long retries = 3;
  /// Repeat a point further until the relative standard error of its median is below this,
  /// it has `most_repetitions` rows, or the campaign has lasted `budget_seconds`.
  std::optional<double> noise{};
  long most_repetitions = 20;
  std::optional<double> budget_seconds{};
  std::optional<double> timeout_seconds{};
  long seed = 1;
};

/// One distinct run of a campaign.
struct Point {
  scenarios::Run run;
  long repetitions = 0;
  /// The times of its rows in the table.
  std::vector<double> seconds{};
  /// Why it is not tried again.
  std::optional<scenarios::ResultReader::Failure> failure{};
  long retried = 0;
  bool warned_of_idleness = false;

  long missing() const { return std::max(0L, repetitions - std::ssize(seconds)); }
};

/// Whether the options' `noise` applies.
enum class Repeat : std::uint8_t { until_quiet, as_planned };

/// Measures runs into a table. The table is its only state, so however a campaign is interrupted,
/// running it again continues where it stopped.
class Campaign {
 public:
  /// A run that is listed twice gets twice the repetitions.
  Campaign(const Launcher& launcher, std::span<const scenarios::Run> runs, long repetitions,
           std::filesystem::path table, CampaignOptions options);

  const std::vector<Point>& points() const { return points_; }

  /// The time to measure the missing rows, including launches and warm-up. It is estimated from the
  /// table where that has the point, and otherwise from assumed speeds.
  double expected_seconds() const;
  static double expected_seconds(const Point& point);

  /// Warns of failed points, idle workers and a busy machine, and carries on. Throws if it is
  /// interrupted.
  void run(const std::string& title, Repeat repeat = Repeat::until_quiet);

  /// Throws if any point failed: InputError if every failure was due to bad input.
  void throw_if_failed() const;

 private:
  using Batch = std::vector<Point*>;
  struct Pass;

  void count_stored_rows(const std::map<std::string, std::size_t>& index_of);
  void record(Point& point, const scenarios::Result& result, Pass& pass);
  void measure_once(const std::function<bool(const Point&)>& wanted, Pass& pass);
  void measure_batch(Batch batch, Pass& pass);

  const Launcher& launcher_;
  std::filesystem::path table_;
  CampaignOptions options_;
  std::vector<Point> points_;
  /// With `again`: the `source` column of the planned rows, by which a rerun recognises them.
  std::string source_;
};

/// The run as `measure` records it, with its labels and api filled in.
scenarios::Run as_measured(scenarios::Run run, const std::string& machine);

/// The relative standard error of the median, from the median absolute deviation. Infinite for
/// fewer than three values.
double noise_of(const std::vector<double>& values);

}  // namespace orrery::calibrate
