#pragma once

#include "calibrate/fit/validate.hpp"
#include "cli/report/chart.hpp"
#include "cli/report/series.hpp"
#include "platforms/description.hpp"
#include "questions/scaling.hpp"

namespace orrery::cli::report {

/// A measured run, with the model's time for it.
struct Measured {
  scenarios::Run run;
  double seconds;
  double model_seconds;
  Source source;
};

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
  const model::Model& model = question.model();
  const Selection drawn = select_series(alternatives);

  /// The first alternative's series with the largest problem. Ties go to the best basis, then to
  /// the fastest.
  const Series& main_series() const;

  /// The run of that series at which scaling stops.
  std::size_t recommended_step() const;

  calibrate::Candidate candidate(const Series& series, std::size_t step) const {
    return alternatives[series.alternative].candidate(series.runs[step]);
  }

  /// Relative to the series' first run, with an interval from paired draws.
  questions::BoundedScaling scaling(const Series& series, std::size_t step) const;

  std::vector<Measured> measured_runs() const;

  /// The measured runs of the same job as the series, with any steps and on any platform. In weak
  /// scaling, they must have the size that goes with their node count.
  std::vector<Measured> measured_runs(const Series& series) const;

  /// The main series' measured runs, if it is on their platform, and then its predicted ones.
  std::vector<questions::ScalingRow> scaling_rows() const;
  questions::ScalingRow predicted_row(std::size_t step) const;

  /// How the question's platform differs from the model's, in settings that could change a time.
  std::vector<platforms::Difference> changes_in(const Question& asked) const;
};

}  // namespace orrery::cli::report
