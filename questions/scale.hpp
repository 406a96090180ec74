#pragma once

#include "calibrate/fit/validate.hpp"
#include "calibrate/scale/timings.hpp"
#include "questions/session.hpp"
#include "questions/timing_files.hpp"

namespace orrery::questions {

struct ScaleOptions {
  /// If empty, a few doublings beyond the measured ones.
  std::set<long> nodes{};
  bool is_weak = false;
  scenarios::Kind kind = scenarios::Kind::other;
};

/// One problem, on the measured and the asked node counts.
struct ScaledSeries {
  /// By ascending workers. Each has a predicted time.
  std::vector<ScalingRow> rows{};
  /// Positions in `rows`: the smallest measured run, and the run at which scaling stops.
  std::size_t reference = 0;
  std::size_t stop = 0;
  /// For each row. The rule goes by these, so that one disturbed run does not decide.
  std::vector<double> predicted_efficiencies{};
};

/// Predicts the runs, among which are the measured ones, and adds their warnings that are new.
ScaledSeries series_of(std::vector<scenarios::Run> runs,
                       const std::vector<model::Observation>& measured, const Session& session,
                       std::vector<std::string>& warnings);

struct NextRun {
  enum class Reason : std::uint8_t {
    /// It was measured once, and the model misses it.
    missed,
    /// It is a step from the measured node counts towards `widest`.
    beyond,
    /// It has the widest interval of those asked about, none of which is beyond the measured ones.
    between
  };

  Reason reason;
  ScalingRow row;
  /// The row with the widest interval.
  ScalingRow widest;
};

/// Of a program's own timers, the one that loses most time against ideal scaling.
struct WorstPhase {
  std::string name;
  long first_nodes = 0;
  long last_nodes = 0;
  /// Its measured efficiency, and its share of the time on `last_nodes`.
  double efficiency = 0;
  double share = 0;
};

struct Scaled {
  calibrate::Timings timings;
  Session session;
  /// In the order of `timings.series`. The next run and the worst phase are those of the last.
  std::vector<ScaledSeries> series{};
  /// The runs on the most nodes, as a fit without them predicts them. Empty if too few are left.
  std::vector<calibrate::Comparison> foretold{};
  std::optional<NextRun> next{};
  std::optional<WorstPhase> worst_phase{};
  /// Whether the times plainly look like weak scaling and are taken as strong, or the reverse.
  bool growth_is_doubtful = false;
  /// The predictions' distinct warnings.
  std::vector<std::string> warnings{};
};

/// Fits timings alone, which were read under use_bare_timings(), and predicts other node counts.
/// The model's application then replaces that one.
Scaled scale(std::vector<scenarios::RunTable> tables, const ScaleOptions& options);

/// The same, from the files.
Scaled scale(const TimingFiles& timings, const ScaleOptions& options);

}  // namespace orrery::questions
