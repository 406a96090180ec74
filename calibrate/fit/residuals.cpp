#include "calibrate/fit/residuals.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "calibrate/fit/error_scale.hpp"
#include "calibrate/fit/sampling.hpp"
#include "model/costs/kernel_costs.hpp"
#include "scenarios/applications/application.hpp"
#include "scenarios/described/timed.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

using namespace scenarios;

constexpr std::size_t most_observations = 500;

/// The correlation length of residuals, in doublings of the node count.
constexpr double node_doublings = 4;

/// The coordinate of one node. With no network, it differs from two nodes more than two from four.
constexpr double single_node_doublings = -3;

double doublings(long count) { return std::log2(static_cast<double>(std::max(count, 1L))); }

/// A run as the regression sees it.
struct Point {
  Runtime runtime;
  /// Equal for runs that differ in sizes and node counts alone.
  std::string options;
  double node_doublings;
  /// The size of the problem, then other sizes; all in doublings.
  std::array<double, 7> sizes;
  double throughput_share;

  Point(const Run& run, double share) : Point(run, run.workload->sizes(run), share) {}

  Point(const Run& run, const Sizes& own, double share)
      : runtime(run.runtime),
        node_doublings(run.nodes == 1 ? single_node_doublings : doublings(run.nodes)),
        sizes{doublings(own.first),
              doublings(own.second),
              doublings(run.ranks_per_node),
              doublings(run.workers_per_node),
              doublings(own.tasks / (run.ranks() * run.workers_per_rank())) / 4,
              doublings(run.steps) / (run.is_probe() ? 1e9 : 4),
              8 * run.cpu_share + own.imbalance},
        throughput_share(share) {
    Run plain = run;
    plain.machine = "";
    // Both go through the host, and correcting only one of them would spoil their comparison.
    if (plain.transfer == Transfer::pipelined) plain.transfer = Transfer::staged;
    for (const char* size :
         {"nodes", "ranks_per_node", "workers_per_node", "steps", "cpu_share", "grid"}) {
      set_column(plain, size, "");
    }
    for (const Argument* argument : run.workload->traits().arguments) {
      if (argument->role != Role::option && argument->role != Role::method)
        plain.arguments.reset(*argument);
    }
    options = describe(plain);
  }
};

double overhead_likeness(const Point& a, const Point& b) {
  if (a.options == b.options) return 1;
  return a.runtime == b.runtime ? 0.3 : 0;
}

/// Appends the deviations of a run's repetitions from their median.
void add_scatter(const Observation& observation, std::vector<Deviation>& scatter) {
  std::vector<double> times = observation.measured_seconds;
  std::ranges::sort(times);
  const double middle = median(times);
  // The sample median lies closer to the times than the true one does. For an odd count it is one
  // of the times, which is left out; for an even count, Bessel's correction compensates.
  const auto count = static_cast<double>(times.size());
  const bool is_odd = times.size() % 2 == 1;
  if (is_odd) times.erase(times.begin() + std::ssize(times) / 2);
  for (const double seconds : times) {
    scatter.push_back({std::log(seconds / middle) * (is_odd ? 1 : std::sqrt(count / (count - 1))),
                       observation.throughput_share});
  }
}

double undisturbed_residual(const Observation& observation) {
  return observation.log_residual() - observation.log_disturbance;
}

/// The root mean square of the log of the factors by which jobs' overheads were slowed.
double disturbance_of(const std::vector<Observation>& observations, Runtime runtime) {
  std::map<long, double> by_nodes;
  for (const Observation& each : observations) {
    // The run with the most overhead shows the whole factor.
    if (each.run.runtime == runtime)
      by_nodes[each.run.nodes] = std::max(by_nodes[each.run.nodes], each.log_disturbance);
  }
  double variance = 0;
  for (const auto& [nodes, log_factor] : by_nodes)
    variance += log_factor * log_factor / static_cast<double>(by_nodes.size());
  return std::sqrt(variance);
}

constexpr std::array size_scales{0.7, 2.5, 8.0};

/// How the residuals' variance divides; the rest belongs to each run alone.
struct Shape {
  /// The share that carries over to other node counts.
  double lasting;
  /// The share specific to one node count, since it comes from which nodes a job was given.
  double placed;
  /// The correlation length of residuals, in doublings of a size.
  double size_doublings;
};

}  // namespace

class Residuals::Family {
 public:
  Family(std::vector<Observation> observations, double free_share)
      : observations_(representative(std::move(observations), most_observations)) {
    estimate_scales(free_share);
    const auto count = std::ssize(observations_);
    if (count == 0) return;
    residuals_.resize(count);
    own_variances_.resize(count);
    for (long i = 0; i < count; ++i) {
      const Observation& observation = observations_[i];
      points_.emplace_back(observation.run, observation.throughput_share);
      residuals_[i] = undisturbed_residual(observation);
      own_variances_[i] = std::pow(noise_of_median(observation), 2);
    }
    choose_shape();
    discount_outliers();
    weights_ = factors_.solve(residuals_);
  }

  Evidence about(const Run& run, const model::Outcome& outcome) const {
    Point point(run, outcome.throughput_share);
    const Scale scale{run.nodes, messages_a_node(run, outcome)};
    const auto runtime = static_cast<std::size_t>(run.runtime);
    Evidence evidence{.correction_sd = misfit(point),
                      .faster_noise_sd = faster_noise_[runtime].at(point.throughput_share),
                      .slower_noise_sd = slower_noise_[runtime].at(point.throughput_share),
                      .disturbance_sd = std::log1p((1 - point.throughput_share) *
                                                   std::expm1(disturbance_sds_[runtime])),
                      .misfit = misfit_of(point),
                      .overhead_noise = noise_[runtime].overhead,
                      .doublings = doublings(run.nodes)};
    if (!run.is_described()) evidence.subject = run.is_probe() ? "collective" : "built_in";
    if (observations_.empty()) return evidence;
    double least_doublings = std::numeric_limits<double>::infinity();
    double distance = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < observations_.size(); ++i) {
      distance = std::min(distance, std::abs(points_[i].sizes[0] - point.sizes[0]));
      if (points_[i].runtime != point.runtime) continue;
      // A run that timed only its computing says nothing about scaling.
      const bool is_whole =
          observations_[i].run[scenarios::arguments::timed] == scenarios::Timed::all;
      const Scale measured = is_whole ? Scale{observations_[i].run.nodes, observations_[i].messages}
                                      : Scale{1, scale.messages};
      evidence.has_several_node_counts |=
          evidence.measured_nodes > 0 && measured.nodes != evidence.measured_nodes;
      evidence.measured_nodes = std::max(evidence.measured_nodes, measured.nodes);
      least_doublings = std::min(least_doublings, doublings_past(measured, scale));
    }
    if (evidence.measured_nodes > 0) evidence.doublings = least_doublings;
    evidence.size_ratio = std::exp2(distance);
    point = within_the_data(point);
    const Eigen::VectorXd shared = covariances_with(point);
    evidence.log_correction = shared.dot(weights_);
    const double explained = factors_.matrixL().solve(shared).squaredNorm();
    evidence.correction_sd = std::sqrt(std::max(0.0, std::pow(misfit(point), 2) - explained));
    add_surprise(point, evidence);
    return evidence;
  }

  double correlation(const Point& a, const Point& b) const {
    return covariance(a, b, shape_) / (misfit(a) * misfit(b));
  }

  /// The posterior correlation. Variance specific to one run is shared only if `is_same_run`.
  double remaining_correlation(Point a, Point b, bool is_same_run) const {
    a = within_the_data(a);
    b = within_the_data(b);
    double both = covariance(a, b, shape_) / (is_same_run ? shape_.lasting + shape_.placed : 1);
    double first = std::pow(misfit(a), 2);
    double second = std::pow(misfit(b), 2);
    if (!observations_.empty()) {
      const Eigen::VectorXd by_first = factors_.matrixL().solve(covariances_with(a));
      const Eigen::VectorXd by_second = factors_.matrixL().solve(covariances_with(b));
      both -= by_first.dot(by_second);
      first -= by_first.squaredNorm();
      second -= by_second.squaredNorm();
    }
    return first > 0 && second > 0 ? std::clamp(both / std::sqrt(first * second), 0.0, 1.0) : 0;
  }

 private:
  /// Clamps the node count to just past the largest measured one, so that a larger run does not
  /// share that count's placement effect.
  Point within_the_data(Point point) const {
    if (points_.empty()) return point;
    const double most =
        std::ranges::max_element(points_, {}, &Point::node_doublings)->node_doublings;
    point.node_doublings = std::min(point.node_doublings, most + 1e-6);
    return point;
  }

  Eigen::VectorXd covariances_with(const Point& point) const {
    Eigen::VectorXd shared(points_.size());
    for (long i = 0; i < shared.size(); ++i) shared[i] = covariance(points_[i], point, shape_);
    return shared;
  }

  /// Adds the outlier that `point` most probably shares. An outlier with n repetitions recurs in
  /// the same run with probability n / (n + 1), and in other runs less, the more they differ.
  void add_surprise(const Point& point, Evidence& evidence) const {
    const Shape local{shape_.lasting, 1 - shape_.lasting, size_scales.front()};
    Surprise& surprise = evidence.surprise;
    for (const long i : outliers_) {
      const auto count = static_cast<double>(observations_[i].measured_seconds.size());
      const double likeness =
          covariance(points_[i], point, local) / (misfit(points_[i]) * misfit(point));
      const double probability = std::pow(likeness, 2) * count / (count + 1);
      // The part of its residual that the regression took for noise.
      if (probability > surprise.probability)
        surprise = {probability, own_variances_[i] * weights_[i]};
    }
    if (surprise.probability <= 0.5 + 1e-9) return;
    evidence.log_correction += surprise.log_ratio;
    surprise = {1 - surprise.probability, -surprise.log_ratio};
  }

  double noise_of_median(const Observation& observation) const {
    const ErrorScale& scale = noise_[static_cast<std::size_t>(observation.run.runtime)];
    return scale.at(observation.throughput_share) / std::sqrt(observation.measured_seconds.size());
  }
  const ErrorScale& misfit_of(const Point& point) const {
    return misfit_[static_cast<std::size_t>(point.runtime)];
  }
  double misfit(const Point& point) const { return misfit_of(point).at(point.throughput_share); }

  void estimate_scales(double free_share) {
    for (std::size_t runtime = 0; runtime < misfit_.size(); ++runtime) {
      const auto is_own = [&](const Observation& observation) {
        return static_cast<std::size_t>(observation.run.runtime) == runtime;
      };
      std::vector<Deviation> scatter;
      for (const Observation& observation : observations_) {
        if (is_own(observation)) add_scatter(observation, scatter);
      }
      noise_[runtime] = fit_error_scale(scatter, usual_noise);
      // Disturbances only slow a run, so each side has a scale of its own.
      const auto slower = std::ranges::partition(
          scatter, [](const Deviation& deviation) { return deviation.log_ratio < 0; });
      faster_noise_[runtime] = fit_error_scale({scatter.begin(), slower.begin()}, noise_[runtime]);
      slower_noise_[runtime] = fit_error_scale(slower, noise_[runtime]);
      disturbance_sds_[runtime] = disturbance_of(observations_, static_cast<Runtime>(runtime));
      std::vector<Deviation> misses;
      for (const Observation& observation : observations_) {
        if (is_own(observation)) {
          misses.push_back({undisturbed_residual(observation), observation.throughput_share,
                            noise_of_median(observation)});
        }
      }
      misfit_[runtime] = fit_error_scale(misses, usual_misfit, free_share);
    }
  }

  double covariance(const Point& a, const Point& b, const Shape& shape) const {
    double size_distance = 0;
    for (std::size_t i = 0; i < a.sizes.size(); ++i)
      size_distance += std::abs(a.sizes[i] - b.sizes[i]);
    const double by_size = std::exp(-size_distance / shape.size_doublings);
    const double node_distance = std::abs(a.node_doublings - b.node_doublings);
    const double by_nodes = shape.lasting * std::exp(-node_distance / node_doublings) +
                            (node_distance == 0 ? shape.placed : 0);
    const double throughput =
        misfit_of(a).throughput * misfit_of(b).throughput * a.throughput_share * b.throughput_share;
    const double overhead = misfit_of(a).overhead * misfit_of(b).overhead *
                            (1 - a.throughput_share) * (1 - b.throughput_share);
    // A kernel is the same under every runtime, but the overheads are not.
    return by_nodes * (throughput * (a.options == b.options ? 1 : 0.5) * (1 + by_size) / 2 +
                       overhead * overhead_likeness(a, b) * by_size);
  }

  void factorise(const Shape& shape) {
    const auto count = std::ssize(points_);
    Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(count, count);
    for (long j = 0; j < count; ++j) {
      matrix(j, j) = std::pow(misfit(points_[j]), 2) + own_variances_[j];
      for (long i = j + 1; i < count; ++i) matrix(i, j) = covariance(points_[i], points_[j], shape);
    }
    factors_.compute(matrix);
  }

  /// Picks the shape with the highest marginal likelihood from a small grid.
  void choose_shape() {
    double lowest = std::numeric_limits<double>::infinity();
    for (const auto& [lasting, placed] :
         {std::pair{0.97, 0.02}, {0.7, 0.25}, {0.7, 0.05}, {0.3, 0.6}, {0.2, 0.1}}) {
      for (const double size_doublings : size_scales) {
        const Shape shape{lasting, placed, size_doublings};
        factorise(shape);
        const double unlikeliness = factors_.matrixL().solve(residuals_).squaredNorm() / 2 +
                                    factors_.matrixLLT().diagonal().array().log().sum();
        if (unlikeliness >= lowest) continue;
        lowest = unlikeliness;
        shape_ = shape;
      }
    }
    factorise(shape_);
  }

  /// Adds noise variance to each run with a large leave-one-out residual, enough to explain it.
  void discount_outliers() {
    const Eigen::MatrixXd inverse =
        factors_.solve(Eigen::MatrixXd::Identity(residuals_.size(), residuals_.size()));
    const Eigen::ArrayXd variances = inverse.diagonal().array().inverse();
    const Eigen::ArrayXd surprises = (inverse * residuals_).array() * variances;
    const Eigen::ArrayXd excess = (surprises.square() - error_freedom * variances).max(0);
    own_variances_.array() += excess;
    for (long i = 0; i < excess.size(); ++i) {
      if (excess[i] > 0) outliers_.push_back(i);
    }
    factorise(shape_);
  }

  std::vector<Observation> observations_;
  std::array<ErrorScale, names<Runtime>.size()> misfit_;
  std::array<ErrorScale, names<Runtime>.size()> noise_;
  std::array<ErrorScale, names<Runtime>.size()> faster_noise_;
  std::array<ErrorScale, names<Runtime>.size()> slower_noise_;
  std::array<double, names<Runtime>.size()> disturbance_sds_{};
  std::vector<Point> points_;
  Eigen::VectorXd residuals_;
  Eigen::VectorXd own_variances_;
  Eigen::VectorXd weights_;
  std::vector<long> outliers_;
  Shape shape_{0.7, 0.05, 8};
  Eigen::LLT<Eigen::MatrixXd> factors_;
};

double doublings_past(Scale measured, Scale asked) {
  const double node_ratio = static_cast<double>(asked.nodes) / static_cast<double>(measured.nodes);
  return std::log2(std::max({1.0, node_ratio, (asked.messages + 1) / (measured.messages + 1)}));
}

std::string family_of(const Run& run) {
  return std::string(name_of(run.workload)) + ' ' + model::kernel_name(run, run.device);
}

Residuals::Residuals(const Model& model) : model_(model) {
  for (Observation observation : model.observations) {
    observation.run = model.costs.resolved(observation.run);
    observations_[family_of(observation.run)].push_back(observation);
  }
}

Residuals::~Residuals() = default;

const Residuals::Family& Residuals::family(const Run& resolved_run) {
  const std::string name = family_of(resolved_run);
  auto& family = families_[name];
  if (family) return *family;
  // Each fitted parameter can match one run, right or wrong, so residuals understate the errors.
  const auto fitted =
      std::ranges::count_if(model_.costs.parameters.all(), &model::Parameter::fitted);
  const double free_share = 1 - static_cast<double>(fitted) /
                                    std::max(static_cast<double>(model_.observations.size()), 1.0);
  family = std::make_unique<Family>(std::move(observations_[name]), free_share);
  return *family;
}

double overhead_likeness(const Run& resolved_a, const Run& resolved_b) {
  return overhead_likeness(Point(resolved_a, 0), Point(resolved_b, 0));
}

double Residuals::remaining_correlation(const Run& a, const model::Outcome& a_outcome, const Run& b,
                                        const model::Outcome& b_outcome) {
  const Run first = model_.costs.resolved(a);
  const Run second = model_.costs.resolved(b);
  if (family_of(first) != family_of(second)) return 0;
  return family(first).remaining_correlation({first, a_outcome.throughput_share},
                                             {second, b_outcome.throughput_share}, first == second);
}

Evidence Residuals::about(const Run& run, const model::Outcome& outcome) {
  const Run resolved = model_.costs.resolved(run);
  return family(resolved).about(resolved, outcome);
}

double Residuals::correlation(const Run& a, double a_throughput_share, const Run& b,
                              double b_throughput_share) {
  const Run first = model_.costs.resolved(a);
  const Run second = model_.costs.resolved(b);
  if (family_of(first) != family_of(second)) return 0;
  return family(first).correlation({first, a_throughput_share}, {second, b_throughput_share});
}

}  // namespace orrery::calibrate
