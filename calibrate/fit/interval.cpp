#include "calibrate/fit/interval.hpp"

#include <algorithm>

#include "calibrate/fit/hardware_limits.hpp"

namespace orrery::calibrate {
namespace {

/// A mechanism that the model lacks seldom saves time, so the structural error reaches only this
/// share as far below its median as above.
constexpr double lower_tail = 0.5;

/// The errors of the computing time and of the rest, as logs of factors on each.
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
    // A model that misses its own runs by more than is usual will also miss others by more. One
    // that meets them all may still lack a mechanism that sets in later.
    constexpr double least_misfit_ratio = 0.25;
    const double multiple =
        std::sqrt(evidence.doublings *
                  std::max(evidence.overhead_misfit / usual_misfit.overhead, least_misfit_ratio));
    other_sd_ = multiple * model.growth.overhead;
    // It was seen in fitted networks. Runs on one node leave the network to its priors.
    drift_ = evidence.measured_nodes > 1 ? multiple * model.drift : 0;
  }

  /// On the whole time, for three errors in standard deviations.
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

}  // namespace

double structural_sd(const Model& model, const Evidence& evidence, const model::Outcome& outcome) {
  return StructuralError(model, evidence, outcome).sd();
}

Interval interval_of(const Model& model, Draws& draws, const Evidence& evidence,
                     const model::Outcome& outcome) {
  const StructuralError structural(model, evidence, outcome);
  const Sample& residual = draws.errors("residual");
  const Sample& noise = draws.errors("noise");
  const Sample& device = draws.errors("device");
  const Sample& computing = draws.errors("computing");
  const Sample& other = draws.errors("other");
  static const Sample chances = Draws::uniform("surprise");
  Sample factors = draws.log_ratios(outcome);
  for (std::size_t i = 0; i < draw_count; ++i) {
    const bool is_surprised = chances[i] < evidence.surprise.probability;
    factors[i] =
        std::exp(factors[i] + evidence.correction_sd * residual[i] + evidence.noise_sd * noise[i] +
                 (is_surprised ? evidence.surprise.log_ratio : 0)) *
        structural.factor(device[i], computing[i], other[i]);
  }
  std::ranges::sort(factors);
  constexpr std::size_t tail = draw_count / 20;
  const double middle = structural.factor(0, 0, 0);
  const double least_seconds = least_time(outcome).seconds();
  const double modelled_seconds = outcome.seconds * std::exp(evidence.log_correction) * middle;
  const double seconds = std::max(modelled_seconds, least_seconds);
  return {.low_seconds = std::clamp(seconds * factors[tail] / middle, least_seconds, seconds),
          .seconds = seconds,
          .high_seconds = std::max(seconds * factors[draw_count - 1 - tail] / middle, seconds),
          .was_raised = beats(modelled_seconds, least_seconds)};
}

}  // namespace orrery::calibrate
