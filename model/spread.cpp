#include "model/spread.hpp"

namespace orrery::model {

Spread spread_of(std::span<const Deviation> deviations, Spread usual) {
  constexpr double t_interval_scales = 2.132;
  constexpr double doubt_in_usual = 0.8;
  const auto misfit = [&](Spread spread) {
    double sum = robust_loss(std::log(spread.steady / usual.steady) / doubt_in_usual) +
                 robust_loss(std::log(spread.other / usual.other) / doubt_in_usual);
    for (const Deviation& deviation : deviations) {
      const double scale =
          spread.at(deviation.steady_share) * interval_deviations / t_interval_scales;
      sum += std::log(scale) + robust_loss(deviation.log_ratio / scale);
    }
    return sum;
  };
  // No time repeats better than this, whatever a few equal numbers say.
  constexpr double least = 1e-3;
  Spread best = usual;
  double lowest = misfit(best);
  for (const double factor : {4.0, 2.0, 1.4, 1.15, 1.05}) {
    for (bool improved = true; improved;) {
      improved = false;
      for (const Spread trial :
           {Spread{best.steady * factor, best.other}, Spread{best.steady / factor, best.other},
            Spread{best.steady, best.other * factor}, Spread{best.steady, best.other / factor}}) {
        if (trial.steady < least || trial.other < least || !(misfit(trial) < lowest)) continue;
        lowest = misfit(best = trial);
        improved = true;
      }
    }
  }
  return best;
}

}  // namespace orrery::model
