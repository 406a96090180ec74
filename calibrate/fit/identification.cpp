#include "calibrate/fit/identification.hpp"

#include <cmath>

#include <boost/math/distributions/normal.hpp>

#include "calibrate/fit/error_scale.hpp"

namespace orrery::calibrate {

void hold_unidentified(Problem& problem, std::vector<double>& point, std::size_t cost_count) {
  // An unknown is identified if its standard deviation is at most this share of its prior's.
  constexpr double identified_ratio = 0.75;
  const std::size_t count = point.size();
  // One at a time: of costs that only appear as a sum, the last becomes identifiable once the
  // others are fixed.
  for (;;) {
    const std::vector<double> covariance = covariance_at(problem, false);
    double largest_ratio = identified_ratio;
    std::size_t least_known = count;
    for (std::size_t i = 0; i < cost_count; ++i) {
      const Prior& prior = problem.priors[i];
      const double ratio = std::sqrt(covariance[i * count + i]) / prior.sd;
      const bool was_moved = std::abs(point[i] - prior.mean) > prior.sd / 3;
      if (problem.held[i] || was_moved || ratio <= largest_ratio) continue;
      largest_ratio = ratio;
      least_known = i;
    }
    if (least_known == count) return;
    problem.held[least_known] = true;
    point[least_known] = problem.priors[least_known].mean;
  }
}

Prior prior_below(const Prior& prior, double bound) {
  const boost::math::normal normal(prior.mean, prior.sd);
  const double kept = cdf(normal, bound);
  const double median = quantile(normal, kept / 2);
  return {median, (median - quantile(normal, kept / 20)) / interval_deviations};
}

}  // namespace orrery::calibrate
