#include "calibrate/fit/error_scale.hpp"

namespace orrery::calibrate {

ErrorScale fit_error_scale(std::span<const Deviation> deviations, ErrorScale usual) {
  constexpr double t_interval_scales = 2.132;
  constexpr double prior_log_sd = 0.8;
  const auto misfit = [&](ErrorScale trial) {
    double sum = robust_loss(std::log(trial.throughput / usual.throughput) / prior_log_sd) +
                 robust_loss(std::log(trial.overhead / usual.overhead) / prior_log_sd);
    for (const Deviation& deviation : deviations) {
      const double scale =
          trial.at(deviation.throughput_share) * interval_deviations / t_interval_scales;
      sum += std::log(scale) + robust_loss(deviation.log_ratio / scale);
    }
    return sum;
  };
  // No time repeats better than this, whatever a few equal numbers say.
  constexpr double least = 1e-3;
  ErrorScale best = usual;
  double lowest = misfit(best);
  for (const double factor : {4.0, 2.0, 1.4, 1.15, 1.05}) {
    for (bool improved = true; improved;) {
      improved = false;
      for (const ErrorScale trial : {ErrorScale{best.throughput * factor, best.overhead},
                                     ErrorScale{best.throughput / factor, best.overhead},
                                     ErrorScale{best.throughput, best.overhead * factor},
                                     ErrorScale{best.throughput, best.overhead / factor}}) {
        if (trial.throughput < least || trial.overhead < least || !(misfit(trial) < lowest))
          continue;
        lowest = misfit(best = trial);
        improved = true;
      }
    }
  }
  return best;
}

}  // namespace orrery::calibrate
