#include "calibrate/fit/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <ceres/cost_function.h>
#include <ceres/loss_function.h>
#include <ceres/normal_prior.h>
#include <ceres/problem.h>
#include <ceres/solver.h>
#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "calibrate/fit/error_scale.hpp"
#include "calibrate/fit/path_time.hpp"

namespace orrery::calibrate {
namespace {

using Eigen::MatrixXd;

/// A run's residual in standard deviations, as a function of the changes in the unknowns. Its time
/// is the sum of the costs on its critical path, which is exact while that path stays critical.
class PathError final : public ceres::CostFunction {
 public:
  explicit PathError(const Equation& equation) : equation_(equation) {
    set_num_residuals(1);
    mutable_parameter_block_sizes()->assign(equation.jacobian_row.size(), 1);
  }

  bool Evaluate(const double* const* changes, double* error, double** slopes) const override {
    const std::vector<Derivative>& row = equation_.jacobian_row;
    PathTime time;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const double changed = time.add(row[i].share, *changes[i], std::exp(*changes[i]));
      if (slopes != nullptr && slopes[i] != nullptr) *slopes[i] = changed / equation_.sd;
    }
    for (std::size_t i = 0; slopes != nullptr && i < row.size(); ++i) {
      if (slopes[i] != nullptr && row[i].share > 0) *slopes[i] /= time.scaled_ratio();
    }
    *error = (equation_.log_error + time.log_ratio()) / equation_.sd;
    return true;
  }

 private:
  const Equation& equation_;
};

/// Student's t loss. Ceres halves every loss, after which this equals `weight` times robust_loss.
ceres::LossFunction* student_loss(double weight) {
  return new ceres::ScaledLoss(new ceres::CauchyLoss(std::sqrt(error_freedom)),
                               weight * (error_freedom + 1) / error_freedom, ceres::TAKE_OWNERSHIP);
}

ceres::CostFunction* distance_from(double mean, double sd) {
  return new ceres::NormalPrior(ceres::Matrix::Constant(1, 1, 1 / sd),
                                ceres::Vector::Constant(1, mean));
}

}  // namespace

double misfit_at(const Problem& problem, const std::vector<double>& point) {
  double misfit = 0;
  for (const Equation& equation : problem.equations)
    misfit += equation.weight * robust_loss(equation.log_error / equation.sd);
  for (std::size_t i = 0; i < point.size(); ++i)
    misfit += robust_loss((point[i] - problem.priors[i].mean) / problem.priors[i].sd);
  return misfit;
}

std::vector<double> improved(const Problem& problem, const std::vector<double>& point,
                             double trust_radius) {
  std::vector<double> changes(point.size());
  ceres::Problem least_squares;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const Prior& prior = problem.priors[i];
    least_squares.AddResidualBlock(distance_from(prior.mean - point[i], prior.sd), student_loss(1),
                                   &changes[i]);
    least_squares.SetParameterLowerBound(&changes[i], 0,
                                         std::clamp(prior.lowest - point[i], -trust_radius, 0.0));
    least_squares.SetParameterUpperBound(&changes[i], 0,
                                         std::clamp(prior.highest - point[i], 0.0, trust_radius));
    if (problem.held[i]) least_squares.SetParameterBlockConstant(&changes[i]);
  }
  for (const Equation& equation : problem.equations) {
    std::vector<double*> own;
    for (const Derivative& derivative : equation.jacobian_row)
      own.push_back(&changes[derivative.unknown]);
    if (own.empty()) continue;
    least_squares.AddResidualBlock(new PathError(equation), student_loss(equation.weight), own);
  }
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
  options.logging_type = ceres::SILENT;
  options.max_num_line_search_step_size_iterations = 0;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &least_squares, &summary);
  if (!summary.IsSolutionUsable()) throw std::runtime_error("the fit failed: " + summary.message);
  std::ranges::transform(changes, point, changes.begin(), std::plus());
  return changes;
}

std::vector<double> covariance_at(const Problem& problem, bool with_held) {
  const long count = std::ssize(problem.priors);
  MatrixXd curvature = MatrixXd::Zero(count, count);
  for (const Equation& equation : problem.equations) {
    // The weight that iteratively reweighted least squares would use for robust_loss.
    const double weight =
        equation.weight * (error_freedom + 1) /
        (error_freedom * std::pow(equation.sd, 2) + std::pow(equation.log_error, 2));
    for (const auto& [row, row_share] : equation.jacobian_row) {
      for (const auto& [column, share] : equation.jacobian_row) {
        if (!with_held && (problem.held[row] || problem.held[column])) continue;
        curvature(static_cast<long>(row), static_cast<long>(column)) += weight * row_share * share;
      }
    }
  }
  for (long i = 0; i < count; ++i) curvature(i, i) += std::pow(problem.priors[i].sd, -2);
  const MatrixXd inverse = curvature.llt().solve(MatrixXd::Identity(count, count));
  return {inverse.data(), inverse.data() + inverse.size()};
}

}  // namespace orrery::calibrate
