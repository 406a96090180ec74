#include "calibrate/fit/interval.hpp"

#include <algorithm>

#include "calibrate/fit/error_scale.hpp"

namespace orrery::calibrate {
namespace {

/// Of log time. An uncertain small cost leaves room above and little below.
struct Variances {
  double below = 0;
  double above = 0;
};

Variances parameter_variances(const model::Covariance& covariance, const model::Outcome& outcome) {
  const std::size_t count = covariance.names.size();
  std::vector<double> slopes(count);
  Variances variances;
  for (const auto& [parameter, seconds] : outcome.influences) {
    const double share = std::clamp(seconds / outcome.seconds, 0.0, 1.0);
    const std::size_t index =
        std::ranges::find(covariance.names, parameter.name) - covariance.names.begin();
    if (index < count) {
      slopes[index] = share * parameter.exponent();
      continue;
    }
    const auto variance = [&](double side) {
      const double change = std::expm1(side * interval_deviations * parameter.log_sd);
      return std::pow(std::log1p(share * change) / interval_deviations, 2);
    };
    variances.below += variance(-1);
    variances.above += variance(1);
  }
  double fitted = 0;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < count; ++j)
      fitted += slopes[i] * covariance.values[i * count + j] * slopes[j];
  }
  return {variances.below + std::max(fitted, 0.0), variances.above + std::max(fitted, 0.0)};
}

}  // namespace

double growth_multiple(long nodes, long measured_nodes) {
  const double doublings =
      std::log2(static_cast<double>(nodes) / static_cast<double>(measured_nodes));
  // Errors of successive doublings are neither independent (0.5) nor all alike (1).
  return std::pow(std::max(doublings, 0.0), 0.75);
}

IntervalFactors interval_factors(const Model& model, const Evidence& evidence, long nodes,
                                 const model::Outcome& outcome) {
  const double growth = model.growth.at(outcome.throughput_share) *
                        growth_multiple(nodes, std::max(evidence.measured_nodes, 1L));
  const double variance =
      std::pow(evidence.noise_sd, 2) + std::pow(evidence.correction_sd, 2) + growth * growth;
  const Variances parameters = parameter_variances(model.covariance, outcome);
  return {std::exp(interval_deviations * std::sqrt(variance + parameters.below)),
          std::exp(interval_deviations * std::sqrt(variance + parameters.above))};
}

}  // namespace orrery::calibrate
