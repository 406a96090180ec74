#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/cost_model.hpp"
#include "model/spread.hpp"

namespace orrery::model {

inline constexpr long model_format = 1;
inline constexpr std::size_t max_model_bytes = std::size_t{64} << 20;

/// A run that the model was fitted on.
struct Anchor {
  scenarios::Run run;
  /// Of its repetitions.
  std::vector<double> measured_seconds{};
  double simulated_seconds = 0;
  double steady_share = 0;
  /// Other jobs took processor time from all its repetitions.
  bool disturbed = false;

  double median_seconds() const;
  /// log(measured / simulated).
  double log_residual() const { return std::log(median_seconds() / simulated_seconds); }
};

/// How the logarithms of some parameters vary together.
struct Covariance {
  std::vector<std::string> names;
  /// Row by row.
  std::vector<double> values;
};

/// How a model did on the runs that its calibration held out.
struct HeldOutScore {
  long runs = 0;
  double mean_error = 0;
  /// The share of repetitions inside their 90% intervals.
  double coverage = 0;

  /// The limits are chosen, not fitted. A machine whose speed drifts can fail them while idle.
  bool passed() const { return mean_error <= 0.25 && coverage >= 0.5; }
};

/// Everything that a prediction needs.
struct Model {
  platforms::Platform platform;
  CostModel costs = CostModel::assumed_for(platform);
  std::string machine{};
  /// The user's own words about it.
  std::string description{};
  std::vector<Anchor> anchors{};
  Covariance covariance{};
  /// The error that one doubling of the node count adds. The default holds until a fit has seen
  /// its own data extrapolated.
  Spread growth{0.025, 0.15};
  bool growth_is_fitted = false;
  std::optional<HeldOutScore> validation{};

  /// Reasons to distrust all its answers, which every use must repeat.
  std::vector<std::string> warnings() const;
};

/// Both throw InputError.
Model read_model(const std::filesystem::path& path);
Model parse_model(std::string_view text, const std::string& file_name);

std::string model_text(const Model& model);

}  // namespace orrery::model
