#pragma once

#include "calibrate/fit/validate.hpp"
#include "cli/report/chart.hpp"
#include "cli/report/series.hpp"
#include "platforms/description.hpp"

namespace orrery::cli::report {

/// A measured run beside the model's time for it.
struct Measured {
  scenarios::Run run;
  double seconds;
  double model_seconds;
  Source source;
};

/// Assumed: a job that scales worse than this wastes an allocation.
inline constexpr double useful_efficiency = 0.7;

/// All that a page is made from. It stays where it is, since its parts point at each other.
class Findings {
 public:
  Findings(std::vector<Answers> answers, std::vector<calibrate::Comparison> unseen);
  Findings(const Findings&) = delete;
  Findings& operator=(const Findings&) = delete;

  const std::vector<Answers> alternatives;
  /// Measured runs that the model was not fitted on.
  const std::vector<calibrate::Comparison> held_out;
  const Question& question = alternatives.front().question;
  const model::Model& model = question.model;
  const model::TimeRatio time_ratio = model::paired_ratios(model);
  const Selection drawn = select_series(alternatives);

  /// On the first alternative, the series with the largest problem. Of several, the fastest of
  /// those with the best basis.
  const Series& main_series() const;

  /// Among the runs of that series, the last that fits into memory before the efficiency falls
  /// below useful_efficiency.
  std::size_t recommended_step() const;

  model::Candidate candidate(const Series& series, std::size_t step) const {
    return alternatives[series.alternative].candidate(series.runs[step]);
  }

  /// Against the series' first run, from paired draws.
  model::Estimate speedup(const Series& series, std::size_t step) const;
  model::Estimate efficiency(const Series& series, std::size_t step) const;

  std::vector<Measured> measured_runs() const;

  /// From the model's platform, in what could change a time.
  std::vector<platforms::Difference> changes_in(const Question& asked) const;
};

}  // namespace orrery::cli::report
