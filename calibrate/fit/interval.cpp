#include "calibrate/fit/interval.hpp"

#include <algorithm>

#include "calibrate/fit/hardware_limits.hpp"

namespace orrery::calibrate {
namespace {

/// A mechanism that the model lacks seldom saves time, so the structural error reaches only this
/// share as far below its median as above.
constexpr double lower_tail = 0.5;

/// The structural errors of the computing time and of the rest, as logs of factors on each.
class StructuralError {
 public:
  StructuralError(const Model& model, const Evidence& evidence, const model::Outcome& outcome)
      : unknown_device_sd_(evidence.computing_sd) {
    const double bandwidth_seconds =
        outcome.part_seconds[static_cast<std::size_t>(model::Part::bandwidth)];
    computing_share_ =
        std::clamp(outcome.throughput_share - bandwidth_seconds / outcome.seconds, 0.0, 1.0);
    // Each doubling adds an independent error.
    computing_sd_ = std::sqrt(evidence.doublings) * model.growth.throughput;
    // A model that fits its own runs worse than usual will also predict worse. The lower limit is
    // there because even a perfect fit may lack a mechanism that sets in at a larger scale.
    constexpr double least_misfit_ratio = 0.25;
    const double multiple =
        std::sqrt(evidence.doublings *
                  std::max(evidence.overhead_misfit / usual_misfit.overhead, least_misfit_ratio));
    other_sd_ = multiple * model.growth.overhead;
    // Drift was observed with fitted networks. Single-node runs leave the network at its priors.
    drift_ = evidence.measured_nodes > 1 ? multiple * model.drift : 0;
  }

  /// The factor on the whole time, given the three errors in standard deviations.
  double factor(double device, double computing, double other) const {
    const auto skewed = [](double error) { return error < 0 ? lower_tail * error : error; };
    return computing_share_ *
               std::exp(unknown_device_sd_ * device + computing_sd_ * skewed(computing)) +
           (1 - computing_share_) * std::exp(drift_ + other_sd_ * skewed(other));
  }

  double sd() const {
    const double both_tails = (1 + lower_tail) / 2;
    return std::hypot(computing_share_ * unknown_device_sd_,
                      computing_share_ * both_tails * computing_sd_,
                      (1 - computing_share_) * both_tails * other_sd_);
  }

 private:
  double unknown_device_sd_;
  double computing_share_;
  double computing_sd_;
  double other_sd_;
  double drift_;
};

/// Draws of the systematic errors, which unlike noise are the same in every repetition.
struct Errors {
  Sample residual;
  Sample device;
  Sample computing;
  Sample other;

  explicit Errors(Draws& draws, const Correlations& kept = {1, 1, 1, 1})
      : residual(mixed(draws, "residual", kept.residual)),
        device(mixed(draws, "device", kept.device)),
        computing(mixed(draws, "computing", kept.computing)),
        other(mixed(draws, "other", kept.other)) {}

  static Sample mixed(Draws& draws, const std::string& name, double correlation) {
    Sample errors = draws.errors(name);
    if (correlation >= 1) return errors;
    const Sample& own = draws.errors("second " + name);
    for (std::size_t i = 0; i < draw_count; ++i)
      errors[i] = correlation * errors[i] + std::sqrt(1 - correlation * correlation) * own[i];
    return errors;
  }
};

/// What each draw multiplies the median time by.
template <class CostDraws>
Sample typical_factors(const StructuralError& structural, const Evidence& evidence,
                       const CostDraws& cost_draws, const Errors& errors) {
  static const Sample chances = Draws::uniform("surprise");
  const double middle = structural.factor(0, 0, 0);
  Sample factors(draw_count);
  for (std::size_t i = 0; i < draw_count; ++i) {
    const bool is_surprised = chances[i] < evidence.surprise.probability;
    factors[i] = std::exp(cost_draws[i] + evidence.correction_sd * errors.residual[i] +
                          (is_surprised ? evidence.surprise.log_ratio : 0)) *
                 structural.factor(errors.device[i], errors.computing[i], errors.other[i]) / middle;
  }
  return factors;
}

/// The interval is `value` times the middle 90% of the factors, widened to include `value` itself.
Estimate estimate_from(double value, Sample factors) {
  std::ranges::sort(factors);
  constexpr std::size_t tail = draw_count / 20;
  return {value, value * std::min(factors[tail], 1.0),
          value * std::max(factors[draw_count - 1 - tail], 1.0)};
}

}  // namespace

double structural_sd(const Model& model, const Evidence& evidence, const model::Outcome& outcome) {
  return StructuralError(model, evidence, outcome).sd();
}

Interval interval_of(const Model& model, Draws& draws, const Evidence& evidence,
                     const model::Outcome& outcome, const Sample& cost_draws) {
  const StructuralError structural(model, evidence, outcome);
  Sample factors = typical_factors(structural, evidence, cost_draws, Errors(draws));
  const Sample& noise = draws.errors("noise");
  for (std::size_t i = 0; i < draw_count; ++i) factors[i] *= std::exp(evidence.noise_sd * noise[i]);
  const double least_seconds = least_time(outcome).seconds();
  const double modelled_seconds =
      outcome.seconds * std::exp(evidence.log_correction) * structural.factor(0, 0, 0);
  const Estimate time =
      estimate_from(std::max(modelled_seconds, least_seconds), std::move(factors));
  return {.low_seconds = std::max(time.low, least_seconds),
          .seconds = time.value,
          .high_seconds = time.high,
          .was_raised = beats(modelled_seconds, least_seconds)};
}

Estimate ratio_of(const Model& model, Draws& draws, const Side& first, const Side& second,
                  const Correlations& correlations) {
  const auto factors_of = [&](const Side& side, const Errors& errors) {
    Sample factors = typical_factors(StructuralError(model, side.evidence, side.outcome),
                                     side.evidence, side.cost_draws, errors);
    const double least_factor = least_time(side.outcome).seconds() / side.seconds;
    for (double& factor : factors) factor = std::max(factor, least_factor);
    return factors;
  };
  Sample factors = factors_of(second, Errors(draws, correlations));
  std::ranges::transform(factors, factors_of(first, Errors(draws)), factors.begin(),
                         std::divides());
  return estimate_from(second.seconds / first.seconds, std::move(factors));
}

}  // namespace orrery::calibrate
