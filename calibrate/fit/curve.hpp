#pragma once

#include <span>
#include <vector>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "calibrate/fit/priors.hpp"
#include "model/model.hpp"

namespace orrery::calibrate {

/// What timings alone know of a run.
struct CurvePoint {
  double nodes = 1;
  double steps = 1;
  /// The work in one step, of all workers and of one, in any unit.
  double work = 1;
  double share = 1;
  double ranks_per_node = 1;
  /// Equal for runs that differ only in node counts, sizes and steps.
  std::string options{};
};

CurvePoint curve_point_of(const scenarios::Run& run);

struct CurveRun {
  CurvePoint point;
  std::vector<double> seconds;
};

/// For each explanation, a run's log time: its centre, and the scale of Student's t about that.
struct Forecast {
  Eigen::ArrayXf log_seconds;
  Eigen::ArrayXf scale;
  /// The part of the time that ideal scaling accounts for.
  Eigen::ArrayXf ideal_share;
};

/// The explanations of some timings that need no description of the program. Each is ideal scaling
/// plus a drawn amount of each kind of unexplained time, and is weighted by how well it fits.
class Curve {
 public:
  static constexpr long explanation_count = 2048;

  /// The runs must cover two node counts or more.
  Curve(std::vector<CurveRun> runs, scenarios::Kind kind, scenarios::DeviceKind device,
        const Priors& priors);

  /// Whether the runs keep a worker's share of the work, rather than the whole problem.
  bool is_weak() const { return is_weak_; }

  /// They add up to 1.
  const Eigen::ArrayXf& weights() const { return weights_; }

  Forecast forecast(const CurvePoint& point) const;

  /// The log of how much better these times, one for each run, explain the runs than the drawn
  /// explanations do on average. A common factor on the times makes no difference.
  double log_bayes_factor(std::span<const double> seconds) const;

 private:
  /// Standard deviations of log time, for the part that scales ideally and for the rest.
  struct Noise {
    model::ErrorScale job;
    double one_node;
    model::ErrorScale walk;
    model::ErrorScale beyond;
    double freedom;
  };

  void draw_explanations(const std::string& prefix, const std::string& kind, bool on_gpu,
                         const Priors& priors);
  void factorise();
  void weigh_explanations();

  /// The log of the size that the runs keep fixed, relative to the largest run's.
  double log_size(const CurvePoint& point) const;

  /// For each explanation, the unexplained time over the ideal time.
  Eigen::ArrayXf unexplained(const CurvePoint& point) const;

  /// Half the variance of the difference between two runs' lasting errors.
  double semivariance(const CurvePoint& a, const CurvePoint& b) const;
  double job_variance(const CurvePoint& point, double overhead_share) const;

  std::vector<CurveRun> runs_;
  bool is_weak_;
  /// The run on the most nodes, at which the priors state the amounts.
  CurvePoint largest_;
  Noise noise_{};
  /// Each run's log time over its ideal time, and the share of it above the most efficient run's.
  Eigen::VectorXd log_costs_;
  Eigen::ArrayXd overhead_shares_;
  double largest_overhead_share_ = 0;
  /// The variance of log time between repetitions, of each run and pooled.
  Eigen::ArrayXd scatter_;
  double pooled_scatter_ = 0;

  /// Each explanation's amounts of unexplained time in the largest run, over its ideal time.
  Eigen::ArrayXf undivided_, surface_, waiting_, uncached_;
  /// The same for what first appears in the doubling after it.
  Eigen::ArrayXf onset_;
  Eigen::ArrayXf waiting_exponent_, size_exponent_;
  double uncached_exponent_ = 0;

  /// The errors' covariance is this less the semivariance. Its value has no effect.
  double sill_ = 0;
  Eigen::LLT<Eigen::MatrixXd> covariance_;
  /// Turns residuals into independent errors, and removes their common level.
  Eigen::MatrixXd whitening_;
  /// A row for each explanation, and a column for each run.
  Eigen::MatrixXf residuals_;
  /// How many times the prior's variances each explanation's residuals suggest.
  Eigen::ArrayXf variance_factors_;
  Eigen::ArrayXf weights_;
  double log_mean_likelihood_ = 0;
};

}  // namespace orrery::calibrate
