#include "calibrate/fit/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "calibrate/fit/error_scale.hpp"

namespace orrery::calibrate {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The weight that makes least squares minimise robust_loss.
double robust_weight(double scales) {
  return (error_freedom + 1) / (error_freedom + scales * scales);
}

/// A run's time is the sum of the costs on its critical path, which is exact for any change that
/// keeps the path. Returns its log error after `change`, and the derivatives in `slopes`.
double error_after(const Equation& equation, const VectorXd& change, std::vector<double>& slopes) {
  double scaled = 0;
  double changed = 0;
  double linear = 0;
  slopes.clear();
  for (const auto& [unknown, share] : equation.jacobian_row) {
    const double step = change[static_cast<long>(unknown)];
    slopes.push_back(share > 0 ? share * std::exp(step) : share);
    scaled += std::max(share, 0.0);
    changed += std::max(slopes.back(), 0.0);
    linear += std::min(share, 0.0) * step;
  }
  // Shares add up to more than 1 where two unknowns multiply.
  const double whole = std::max(scaled, 1.0);
  const double ratio = (whole - scaled + changed) / whole;
  for (double& slope : slopes) slope /= slope > 0 ? ratio : 1;
  return equation.log_error + whole * std::log(ratio) + linear;
}

struct Normal {
  double misfit = 0;
  MatrixXd curvature;
  VectorXd gradient;
};

Normal data_terms(const Problem& problem, const VectorXd& change) {
  const long count = change.size();
  Normal normal{0, MatrixXd::Zero(count, count), VectorXd::Zero(count)};
  std::vector<double> slopes;
  for (const Equation& equation : problem.equations) {
    const double error = error_after(equation, change, slopes);
    const double weight =
        equation.weight * robust_weight(error / equation.sd) / std::pow(equation.sd, 2);
    normal.misfit += equation.weight * robust_loss(error / equation.sd);
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      const auto row = static_cast<long>(equation.jacobian_row[i].unknown);
      normal.gradient[row] += weight * error * slopes[i];
      for (std::size_t j = 0; j < slopes.size(); ++j) {
        normal.curvature(row, static_cast<long>(equation.jacobian_row[j].unknown)) +=
            weight * slopes[i] * slopes[j];
      }
    }
  }
  return normal;
}

void hold(const Problem& problem, Normal& normal) {
  for (long i = 0; i < normal.gradient.size(); ++i) {
    if (!problem.held[i]) continue;
    normal.curvature.row(i).setZero();
    normal.curvature.col(i).setZero();
    normal.curvature(i, i) = 1;
    normal.gradient[i] = 0;
  }
}

Normal all_terms(const Problem& problem, const std::vector<double>& point, const VectorXd& change,
                 double damping) {
  Normal normal = data_terms(problem, change);
  for (long i = 0; i < change.size(); ++i) {
    const Prior& prior = problem.priors[i];
    const double distance = point[i] + change[i] - prior.mean;
    const double weight = robust_weight(distance / prior.sd) / std::pow(prior.sd, 2);
    normal.misfit += robust_loss(distance / prior.sd) + damping * std::pow(change[i], 2) / 2;
    normal.gradient[i] += weight * distance + damping * change[i];
    normal.curvature(i, i) += weight + damping;
  }
  hold(problem, normal);
  return normal;
}

}  // namespace

double misfit_at(const Problem& problem, const std::vector<double>& point) {
  return all_terms(problem, point, VectorXd::Zero(std::ssize(point)), 0).misfit;
}

std::vector<double> improved(const Problem& problem, const std::vector<double>& point,
                             double damping) {
  VectorXd change = VectorXd::Zero(std::ssize(point));
  Normal current = all_terms(problem, point, change, damping);
  double length = 1;
  for (int iteration = 0; iteration < 60 && length > 1e-3; ++iteration) {
    const VectorXd step = -current.curvature.llt().solve(current.gradient);
    const VectorXd trial = change + step * (length / std::max(1.0, step.cwiseAbs().maxCoeff()));
    Normal next = all_terms(problem, point, trial, damping);
    if (!(next.misfit < current.misfit)) {
      length /= 3;
      continue;
    }
    const bool settled = current.misfit - next.misfit < 1e-5;
    current = std::move(next);
    change = trial;
    length = std::min(1.0, 2 * length);
    if (settled) break;
  }
  std::vector<double> result = point;
  for (long i = 0; i < change.size(); ++i) result[i] += change[i];
  return result;
}

std::vector<double> covariance_at(const Problem& problem, bool with_held) {
  const long count = std::ssize(problem.priors);
  Normal normal = data_terms(problem, VectorXd::Zero(count));
  for (long i = 0; i < count; ++i) normal.curvature(i, i) += std::pow(problem.priors[i].sd, -2);
  if (!with_held) hold(problem, normal);
  const MatrixXd inverse = normal.curvature.llt().solve(MatrixXd::Identity(count, count));
  return {inverse.data(), inverse.data() + inverse.size()};
}

}  // namespace orrery::calibrate
