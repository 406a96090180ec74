#include "calibrate/learn/learn.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Each of the case's larger runs has a score of its own. `rounding` smooths its corners.
std::vector<CaseScore> run_scores(const Case& scored, const Priors& priors, double rounding) {
  const auto above_zero = [&](double value) { return (std::hypot(value, rounding) + value) / 2; };
  std::vector<CaseScore> scores;
  for (const auto [value, low, high] : scored.predict(priors)) {
    const std::vector<double>& measured = scored.seconds[scores.size()];
    CaseScore& score =
        scores.emplace_back(std::hypot(std::log(value / median(measured)), rounding));
    const double share = 1 / static_cast<double>(measured.size());
    for (const double seconds : measured) {
      const double outside =
          above_zero(std::log(low / seconds)) + above_zero(std::log(seconds / high));
      score.covered += low <= seconds && seconds <= high ? share : 0;
      score.interval += share * (std::log(high / low) + 20 * outside);
    }
  }
  return scores;
}

/// A loss for each of the case's larger runs.
using Loss = VectorXd (*)(const Case&, const Priors&);

VectorXd surprise_of(const Case& scored, const Priors& priors) {
  const std::vector<double> densities = scored.log_densities(priors);
  return -VectorXd::Map(densities.data(), std::ssize(densities));
}

VectorXd scores_of(const Case& scored, const Priors& priors) {
  constexpr double rounding = 0.01;
  constexpr double harm_weight = 40;
  const std::vector<CaseScore> scores = run_scores(scored, priors, rounding);
  VectorXd errors(scores.size());
  VectorXd intervals(scores.size());
  for (long i = 0; i < errors.size(); ++i) {
    errors[i] = scores[i].log_error;
    intervals[i] = scores[i].interval;
  }
  // A soft hinge, which the search feels before it reaches the limit.
  constexpr double softness = 0.003;
  const double excess = (errors.mean() - scored.tolerated_log_error) / softness;
  const double harm = softness * (std::max(excess, 0.0) + std::log1p(std::exp(-std::abs(excess))));
  return (scored.error_weight * errors + intervals).array() + harm_weight * harm;
}

/// The cases' loss as a function of the priors' logs, in standard deviations from their start.
class Objective {
 public:
  Objective(std::vector<Case> cases, Loss loss, Priors start)
      : cases_(std::move(cases)), loss_(loss), start_(std::move(start)) {
    for (const Case& each : cases_) {
      for (const AssumedPrior& prior : each.priors) {
        if (positions_.try_emplace(prior.name, unknowns_.size()).second) unknowns_.push_back(prior);
      }
    }
  }

  // The method of Berndt, Hall, Hall and Hausman: the runs' gradients stand in for the curvature,
  // so that far fewer are needed than by a quasi-Newton method.
  Priors minimum() const {
    constexpr int most_steps = 40;
    constexpr double least_gain = 0.01;
    VectorXd point = VectorXd::Zero(std::ssize(unknowns_));
    double loss = loss_at(point);
    for (int step = 0; step < most_steps; ++step) {
      const VectorXd direction = direction_at(point);
      const VectorXd start = point;
      const double start_loss = loss;
      for (const double length : {0.03, 0.2, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0}) {
        const double tried = loss_at(start + length * direction);
        if (tried < loss) {
          loss = tried;
          point = start + length * direction;
        } else if (length >= 1) {
          break;
        }
      }
      if (start_loss - loss < least_gain) break;
    }
    return priors_at(point);
  }

 private:
  Priors priors_at(const VectorXd& point) const {
    Priors priors = start_;
    for (long i = 0; i < point.size(); ++i) {
      const AssumedPrior& prior = unknowns_[i];
      priors.set(prior.name, start_[prior.name] * std::exp(prior.log_sd * point[i]));
    }
    return priors;
  }

  double loss_at(const VectorXd& point) const {
    const Priors priors = priors_at(point);
    double loss = point.squaredNorm() / 2;
    for (const Case& each : cases_) loss += each.weight * loss_(each, priors).mean();
    return loss;
  }

  VectorXd direction_at(const VectorXd& point) const {
    constexpr double step = 0.02;
    Priors priors = priors_at(point);
    VectorXd gradient = point;
    MatrixXd curvature = MatrixXd::Identity(point.size(), point.size());
    for (const Case& each : cases_) {
      const VectorXd losses = loss_(each, priors);
      MatrixXd slopes = MatrixXd::Zero(losses.size(), point.size());
      for (const AssumedPrior& prior : each.priors) {
        const double value = priors[prior.name];
        priors.set(prior.name, value * std::exp(step * prior.log_sd));
        slopes.col(positions_.at(prior.name)) = (loss_(each, priors) - losses) / step;
        priors.set(prior.name, value);
      }
      gradient += each.weight * slopes.colwise().mean().transpose();
      curvature += each.weight / static_cast<double>(losses.size()) * slopes.transpose() * slopes;
    }
    return -curvature.llt().solve(gradient);
  }

  std::vector<Case> cases_;
  Loss loss_;
  Priors start_;
  std::vector<AssumedPrior> unknowns_;
  std::map<std::string, long> positions_;
};

}  // namespace

CaseScore score_of(const Case& scored, const Priors& priors) {
  const std::vector<CaseScore> scores = run_scores(scored, priors, 0);
  const auto count = static_cast<double>(scores.size());
  CaseScore mean;
  for (const auto& [log_error, covered, interval] : scores) {
    mean.log_error += log_error / count;
    mean.covered += covered / count;
    mean.interval += interval / count;
  }
  return mean;
}

Priors assumed_priors(std::span<const Case> cases) {
  Priors priors;
  for (const Case& each : cases) {
    for (const AssumedPrior& prior : each.priors) priors.set(prior.name, prior.value);
  }
  return priors;
}

// The likelihood teaches more from few cases than the scores do, which a few outliers decide. So
// the scores only set how far the intervals reach into what no run has shown.
Priors learnt_priors(std::span<const Case> cases, const std::string& left_out) {
  std::vector<Case> used(cases.begin(), cases.end());
  std::erase_if(used, [&](const Case& each) { return each.source == left_out; });
  Priors priors = assumed_priors(cases);
  if (cases.front().log_densities) priors = Objective(used, surprise_of, priors).minimum();
  std::erase_if(used, [](const Case& each) { return each.set.empty(); });
  for (Case& each : used) {
    std::erase_if(each.priors, [](const AssumedPrior& prior) { return !prior.is_of_the_unseen; });
    each.weight = each.log_densities ? 2 : each.weight;
  }
  return Objective(used, scores_of, priors).minimum();
}

}  // namespace orrery::calibrate
