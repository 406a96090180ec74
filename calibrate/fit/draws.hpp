#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/model.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::calibrate {

inline constexpr std::size_t draw_count = 1000;

/// One value for each draw.
using Sample = std::vector<double>;

/// Seeded draws from all that is uncertain about a model. Each quantity's draws follow from its
/// name alone, so two questions that share it get the same ones.
class Draws {
 public:
  explicit Draws(const model::Model& model);

  /// The log of the outcome's time with the costs of each draw, less that of its own time.
  Sample log_ratios(const model::Outcome& outcome);

  /// From Student's t, scaled to have the 90% interval of a standard deviation of 1.
  const Sample& errors(const std::string& name);

  /// From 0 to 1.
  static Sample uniform(const std::string& name);

 private:
  /// What the time that a parameter causes is multiplied by.
  struct Factors {
    Sample logs;
    Sample values;
  };

  const Factors& factors_of(const model::Parameter& parameter);

  /// The change, as a share of the outcome's time, from the parameters that measured runs met.
  Sample change_by_correlated(const model::Outcome& outcome) const;

  std::map<std::string, double> ceilings_;
  /// Of the logarithms of the parameters that the covariance has.
  std::map<std::string, Sample> correlated_;
  /// By name and standard deviation.
  std::map<std::pair<std::string, double>, Factors> factors_;
  std::map<std::string, Sample> errors_;
};

}  // namespace orrery::calibrate
