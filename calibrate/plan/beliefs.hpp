#pragma once

#include <span>
#include <vector>

#include <Eigen/Core>

#include "calibrate/posterior/posterior.hpp"

namespace orrery::calibrate {

/// What is known about the log times of some runs, as a joint normal distribution. Measuring one
/// run narrows it for all that share a cost or a residual with that one.
class Beliefs {
 public:
  /// The first `question_count` runs are those to predict. All arguments must outlive this object.
  Beliefs(Posterior& posterior, std::span<const scenarios::Run> runs,
          std::span<const Prediction> predictions, std::size_t question_count);

  /// The mean over the questions of log(high / low).
  double log_width() const;

  /// The same, if `run` were measured too.
  double log_width_with(long run, int repetitions) const;

  void measure(long run, int repetitions);

 private:
  double variance_of_measuring(long run, int repetitions) const;
  double doublings_with(long question, long run) const;
  double variance_of(long question, double shared_variance, double doublings) const;

  std::span<const scenarios::Run> runs_;
  std::span<const Prediction> predictions_;
  /// The covariance of the runs' log times, from the costs and the residuals.
  Eigen::MatrixXd covariance_;
  /// Each run's family and runtime.
  std::vector<std::pair<std::string, scenarios::Runtime>> kinds_;
  // For each question: its distance past the measured runs, and the ratio of its log width to its
  // standard deviation, which makes the width exact before any new run.
  std::vector<double> doublings_;
  std::vector<double> width_factors_;
};

}  // namespace orrery::calibrate
