#include "calibrate/fit/curve.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <boost/math/distributions/normal.hpp>
#include <boost/random/sobol.hpp>

#include "scenarios/names.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

using Eigen::ArrayXf;
using Eigen::VectorXd;

/// Assumed, since each published curve has one size and one set of options: how much the cost of a
/// unit of work differs between sizes that are a doubling apart, and between two sets of options.
constexpr double size_sd = 0.05;
constexpr double options_sd = 0.3;

/// The columns of `normal_draws`.
enum Draw : std::uint8_t {
  of_waiting,
  of_undivided,
  of_surface,
  of_all,
  of_growth,
  of_uncached,
  of_onset,
  of_size
};

/// A Sobol sequence, which covers the prior more evenly than random draws do.
const Eigen::ArrayXXf& normal_draws() {
  static const Eigen::ArrayXXf draws = [] {
    Eigen::ArrayXXf all(Curve::explanation_count, of_size + 1);
    boost::random::sobol sequence(all.cols());
    for (float& draw : all.reshaped<Eigen::RowMajor>())
      draw = static_cast<float>(quantile(boost::math::normal(), std::ldexp(sequence(), -64)));
    return all;
  }();
  return draws;
}

double log_ideal(const CurvePoint& point) { return std::log(point.share * point.steps); }

std::size_t distinct(const std::vector<CurveRun>& runs, double CurvePoint::* amount) {
  // Sizes within a third of a doubling count as one, since weak scaling rounds them to a grid.
  constexpr double same_ratio = 1.25;
  std::set<double> amounts;
  for (const CurveRun& run : runs) amounts.insert(run.point.*amount);
  std::size_t count = 0;
  for (double first = 0; const double each : amounts) {
    if (each <= same_ratio * first) continue;
    first = each;
    ++count;
  }
  return count;
}

CurvePoint largest_of(const std::vector<CurveRun>& runs) {
  std::vector<CurvePoint> points;
  for (const CurveRun& run : runs) points.push_back(run.point);
  const double nodes = std::ranges::max(points, {}, &CurvePoint::nodes).nodes;
  std::erase_if(points, [&](const CurvePoint& point) { return point.nodes < nodes; });
  std::ranges::stable_sort(points, {}, &CurvePoint::work);
  return points[points.size() / 2];
}

/// The variance of the logs, from their median distance to the median, so that one slow repetition
/// does not count.
double scatter_of(std::vector<double> seconds) {
  constexpr double sds_a_median_deviation = 1.4826;
  const double middle = median(seconds);
  for (double& each : seconds) each = std::abs(std::log(each / middle));
  return std::pow(sds_a_median_deviation * median(seconds), 2);
}

}  // namespace

CurvePoint curve_point_of(const scenarios::Run& run) {
  const auto steps = static_cast<double>(run.steps);
  const double work = work_of(run) / steps;
  scenarios::Run one_step = run;
  one_step.steps = 1;
  return {static_cast<double>(run.nodes),
          steps,
          work,
          work / static_cast<double>(workers_in_use(run)),
          static_cast<double>(run.ranks_per_node),
          fmt::format("{} {} {}", series_of(one_step, false), run.ranks_per_node,
                      run.workers_per_node)};
}

Curve::Curve(std::vector<CurveRun> runs, scenarios::Kind kind, scenarios::DeviceKind device,
             const Priors& priors)
    : runs_(std::move(runs)),
      is_weak_(distinct(runs_, &CurvePoint::share) < distinct(runs_, &CurvePoint::work)),
      largest_(largest_of(runs_)),
      log_costs_(runs_.size()),
      scatter_(runs_.size()) {
  const std::string prefix = is_weak_ ? "weak." : "strong.";
  const auto scale = [&](const std::string& name) {
    return model::ErrorScale{priors[prefix + name + ".ideal"], priors[prefix + name + ".overhead"]};
  };
  noise_ = {scale("job"), priors[prefix + "job.one_node"], scale("walk"), scale("beyond"),
            priors[prefix + "freedom"]};
  std::vector<double> repeated;
  for (long i = 0; i < log_costs_.size(); ++i) {
    log_costs_[i] = std::log(median(runs_[i].seconds)) - log_ideal(runs_[i].point);
    scatter_[i] = scatter_of(runs_[i].seconds);
    if (runs_[i].seconds.size() > 1) repeated.push_back(scatter_[i]);
  }
  if (!repeated.empty()) pooled_scatter_ = median(repeated);
  overhead_shares_ = 1 - (log_costs_.minCoeff() - log_costs_.array()).exp();
  for (long i = 0; i < log_costs_.size(); ++i) {
    if (runs_[i].point.nodes == largest_.nodes && runs_[i].point.work == largest_.work)
      largest_overhead_share_ = overhead_shares_[i];
  }
  draw_explanations(prefix, std::string(name_of(kind)), device == scenarios::DeviceKind::gpu,
                    priors);
  factorise();
  weigh_explanations();
}

void Curve::draw_explanations(const std::string& prefix, const std::string& kind, bool on_gpu,
                              const Priors& priors) {
  const auto normal = [](Draw draw) { return normal_draws().col(draw); };
  // A table that leaves the ranks out has one a node, which few programs on CPUs really have.
  constexpr double usual_ranks_per_node = 32;
  const bool ranks_are_known = on_gpu || largest_.ranks_per_node > 1;
  const double rank_doublings =
      ranks_are_known ? std::log2(largest_.ranks_per_node / usual_ranks_per_node) : 0;
  const auto amounts = [&](const std::string& term, Draw draw) -> ArrayXf {
    const std::string name = prefix + term + '.';
    const double usual = priors[name + "amount"] * priors.factor(name + kind) *
                         (on_gpu ? priors.factor(name + "gpu") : 1) *
                         std::pow(priors.factor(name + "by_ranks"), rank_doublings);
    return usual *
           (priors[name + "own_sd"] * normal(draw) + priors[name + "common_sd"] * normal(of_all))
               .exp();
  };
  undivided_ = amounts("undivided", of_undivided);
  surface_ = amounts("surface", of_surface);
  waiting_ = amounts("waiting", of_waiting);
  onset_ = amounts("onset", of_onset);
  // A worker's data shrinks into its cache only if the problem is fixed.
  uncached_ = is_weak_ ? ArrayXf::Zero(explanation_count) : amounts("uncached", of_uncached);
  uncached_exponent_ = is_weak_ ? 0 : priors[prefix + "uncached.exponent"];
  // Nothing in a parallel program grows faster than the cube of the nodes.
  constexpr float steepest = 3;
  waiting_exponent_ = (priors[prefix + "waiting.exponent"] *
                       (priors[prefix + "waiting.exponent_sd"] * normal(of_growth)).exp())
                          .min(steepest);
  // Assumed: from 0 for a latency to 1 for work on the whole problem, and most often small.
  size_exponent_ = (2 * normal(of_size) - 1).logistic();
}

double Curve::log_size(const CurvePoint& point) const {
  return std::log(is_weak_ ? point.share / largest_.share : point.work / largest_.work);
}

ArrayXf Curve::unexplained(const CurvePoint& point) const {
  const double node_ratio = point.nodes / largest_.nodes;
  const double share_ratio = point.share / largest_.share;
  const auto power = [&](double base) -> ArrayXf {
    return (waiting_exponent_ * std::log(base)).exp();
  };
  ArrayXf growing = waiting_ * power(node_ratio);
  if (is_weak_) {
    const ArrayXf on_one_node = power(1 / largest_.nodes);
    growing = (growing - waiting_ * on_one_node) / (1 - on_one_node);
  }
  growing += undivided_ * (is_weak_ ? node_ratio : 1);
  if (const double size = log_size(point); size != 0) growing *= (size_exponent_ * size).exp();
  // Only the part of a node's surface that faces other nodes costs time.
  const double surface = std::cbrt(1 / share_ratio) * (1 - std::cbrt(1 / point.nodes)) /
                         (1 - std::cbrt(1 / largest_.nodes));
  const ArrayXf seen = growing / share_ratio + surface_ * surface +
                       uncached_ * std::pow(share_ratio, uncached_exponent_);
  const double doublings = std::max(0.0, std::log2(node_ratio));
  constexpr float most = 1e30;
  return (seen + (1 + seen) * onset_ * std::pow(doublings, 3)).max(0).min(most);
}

double Curve::semivariance(const CurvePoint& a, const CurvePoint& b) const {
  const double node_doublings =
      std::abs(std::log2(std::min(a.nodes, largest_.nodes) / std::min(b.nodes, largest_.nodes)));
  const double size_doublings = std::abs(log_size(a) - log_size(b)) / std::numbers::ln2;
  const double walk_sd =
      std::hypot(noise_.walk.throughput, noise_.walk.overhead * largest_overhead_share_);
  return (walk_sd * walk_sd * node_doublings + size_sd * size_sd * size_doublings +
          (a.options == b.options ? 0 : options_sd * options_sd)) /
         2;
}

double Curve::job_variance(const CurvePoint& point, double overhead_share) const {
  return std::pow(noise_.job.throughput, 2) + std::pow(noise_.job.overhead * overhead_share, 2) +
         (point.nodes == 1 ? std::pow(noise_.one_node, 2) : 0);
}

void Curve::factorise() {
  const long count = std::ssize(runs_);
  Eigen::MatrixXd matrix(count, count);
  for (long j = 0; j < count; ++j) {
    for (long i = j; i < count; ++i)
      matrix(j, i) = matrix(i, j) = -semivariance(runs_[i].point, runs_[j].point);
  }
  sill_ = 1 - 4 * matrix.minCoeff();
  matrix.array() += sill_;
  for (long i = 0; i < count; ++i)
    matrix(i, i) += job_variance(runs_[i].point, overhead_shares_[i]) + scatter_[i];
  covariance_.compute(matrix);
  whitening_ = covariance_.matrixL().solve(Eigen::MatrixXd::Identity(count, count));
  const VectorXd level = whitening_.rowwise().sum().normalized();
  whitening_ -= level * (level.transpose() * whitening_);
}

// The errors' common scale is unknown, and integrating it out leaves a multivariate t.
void Curve::weigh_explanations() {
  residuals_.resize(explanation_count, log_costs_.size());
  const double level = log_costs_.mean();
  for (long i = 0; i < log_costs_.size(); ++i)
    residuals_.col(i) = (log_costs_[i] - level) - (1 + unexplained(runs_[i].point)).log();
  const ArrayXf squares =
      (residuals_ * whitening_.transpose().cast<float>()).rowwise().squaredNorm();
  const double freedom = noise_.freedom + static_cast<double>(runs_.size() - 1);
  variance_factors_ = (noise_.freedom + squares) / freedom;
  const ArrayXf log_likelihoods = -freedom / 2 * variance_factors_.log();
  weights_ = (log_likelihoods - log_likelihoods.maxCoeff()).exp();
  log_mean_likelihood_ = log_likelihoods.maxCoeff() + std::log(weights_.mean());
  weights_ /= weights_.sum();
}

double Curve::log_bayes_factor(std::span<const double> seconds) const {
  VectorXd residuals(runs_.size());
  for (long i = 0; i < residuals.size(); ++i)
    residuals[i] = std::log(median(runs_[i].seconds) / seconds[i]);
  const double freedom = noise_.freedom + static_cast<double>(runs_.size() - 1);
  const double squares = (whitening_ * residuals).squaredNorm();
  return -freedom / 2 * std::log((noise_.freedom + squares) / freedom) - log_mean_likelihood_;
}

// Ordinary kriging carries each explanation's residuals over to the point.
Forecast Curve::forecast(const CurvePoint& point) const {
  VectorXd shared(runs_.size());
  for (long i = 0; i < shared.size(); ++i) shared[i] = sill_ - semivariance(point, runs_[i].point);
  const VectorXd by_shared = covariance_.solve(shared);
  const VectorXd by_level = covariance_.solve(VectorXd::Ones(shared.size()));
  const double missing = 1 - by_shared.sum();
  const VectorXd carried = by_shared + by_level * missing / by_level.sum();
  const double carrying_variance =
      std::max(0.0, sill_ - shared.dot(by_shared) + missing * missing / by_level.sum());

  const ArrayXf ideal_share = 1 / (1 + unexplained(point));
  const double overhead_share =
      point.nodes >= largest_.nodes
          ? largest_overhead_share_
          : std::min<double>(largest_overhead_share_, 1 - (weights_ * ideal_share).sum());
  const double doublings = std::max(0.0, std::log2(point.nodes / largest_.nodes));
  const ArrayXf beyond_variance =
      std::pow(noise_.beyond.throughput, 2) + (noise_.beyond.overhead * (1 - ideal_share)).square();
  return {(residuals_ * carried.cast<float>()).array() - ideal_share.log() +
              (log_costs_.mean() + log_ideal(point)),
          (variance_factors_ * (carrying_variance + job_variance(point, overhead_share)) +
           pooled_scatter_ + doublings * beyond_variance)
              .sqrt(),
          ideal_share};
}

}  // namespace orrery::calibrate
