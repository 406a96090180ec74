#pragma once

#include "calibrate/fit/validate.hpp"
#include "cli/report/chart.hpp"
#include "cli/report/series.hpp"
#include "platforms/description.hpp"

namespace orrery::cli::report {

/// A measured run, with the model's time for it.
struct Measured {
  scenarios::Run run;
  double seconds;
  double model_seconds;
  Source source;
};

/// Assumed: a job that scales worse than this wastes an allocation.
inline constexpr double useful_efficiency = 0.7;

/// Everything that a page is made from. Not copyable, since its members refer to each other.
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

  /// The first alternative's series with the largest problem. Ties go to the best basis, then to
  /// the fastest.
  const Series& main_series() const;

  /// Among the runs of that series, the last that fits into memory before the efficiency falls
  /// below useful_efficiency.
  std::size_t recommended_step() const;

  model::Candidate candidate(const Series& series, std::size_t step) const {
    return alternatives[series.alternative].candidate(series.runs[step]);
  }

  /// Relative to the series' first run, with an interval from paired draws.
  model::Estimate speedup(const Series& series, std::size_t step) const;
  model::Estimate efficiency(const Series& series, std::size_t step) const;

  std::vector<Measured> measured_runs() const;

  /// How the question's platform differs from the model's, in settings that could change a time.
  std::vector<platforms::Difference> changes_in(const Question& asked) const;
};

}  // namespace orrery::cli::report
