#include "calibrate/fit/error_scale.hpp"

#include <array>
#include <stdexcept>

#include <ceres/autodiff_first_order_function.h>
#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>

namespace orrery::calibrate {
namespace {

/// The negative log posterior, as a function of the logs of the throughput and overhead scales.
struct ScaleMisfit {
  std::span<const Deviation> deviations;
  ErrorScale usual;
  double free_share;

  template <class Number>
  bool operator()(const Number* log_scales, Number* misfit) const {
    // Assumed: a machine's scales are within a factor of about 5 of the usual ones.
    constexpr double prior_log_sd = 0.8;
    const auto loss = [](const Number& squared_scales) {
      return (error_freedom + 1) / 2 * ceres::log1p(squared_scales / error_freedom);
    };
    const Number by_throughput = (log_scales[0] - std::log(usual.throughput)) / prior_log_sd;
    const Number by_overhead = (log_scales[1] - std::log(usual.overhead)) / prior_log_sd;
    *misfit = loss(by_throughput * by_throughput) + loss(by_overhead * by_overhead);
    const Number throughput = variance_of(log_scales[0]);
    const Number overhead = variance_of(log_scales[1]);
    for (const auto& [log_ratio, share, known_sd] : deviations) {
      const Number squared_scale = (throughput * std::pow(share, 2) +
                                    overhead * std::pow(1 - share, 2) + known_sd * known_sd) *
                                   std::pow(interval_deviations / interval_scales, 2);
      *misfit += free_share * (ceres::log(squared_scale) / 2.0 +
                               loss(log_ratio * log_ratio / free_share / squared_scale));
    }
    return true;
  }

  template <class Number>
  static Number variance_of(const Number& log_scale) {
    // A lower limit: no timing is more repeatable than this, even if a few happen to be equal.
    constexpr double least_scale = 1e-3;
    return ceres::exp(2.0 * log_scale) + least_scale * least_scale;
  }
};

}  // namespace

ErrorScale fit_error_scale(std::span<const Deviation> deviations, ErrorScale usual,
                           double free_share) {
  if (deviations.empty() || free_share <= 0) return usual;
  const ceres::GradientProblem problem(new ceres::AutoDiffFirstOrderFunction<ScaleMisfit, 2>(
      new ScaleMisfit{deviations, usual, free_share}));
  ceres::GradientProblemSolver::Options options;
  options.line_search_direction_type = ceres::BFGS;
  options.logging_type = ceres::SILENT;
  std::array log_scales{std::log(usual.throughput), std::log(usual.overhead)};
  ceres::GradientProblemSolver::Summary summary;
  ceres::Solve(options, problem, log_scales.data(), &summary);
  if (!summary.IsSolutionUsable())
    throw std::runtime_error("no scale fits the errors: " + summary.message);
  return {std::sqrt(ScaleMisfit::variance_of(log_scales[0])),
          std::sqrt(ScaleMisfit::variance_of(log_scales[1]))};
}

}  // namespace orrery::calibrate
