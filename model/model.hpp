#pragma once

#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/costs/cost_model.hpp"
#include "scenarios/described/application.hpp"

namespace orrery::model {

inline constexpr long model_format = 1;
inline constexpr std::size_t max_model_bytes = std::size_t{64} << 20;

/// A run that the model was fitted on.
struct Observation {
  scenarios::Run run;
  /// Of its repetitions.
  std::vector<double> measured_seconds{};
  double simulated_seconds = 0;
  double throughput_share = 0;
  /// Other jobs took processor time from all its repetitions.
  bool disturbed = false;
  /// A rank's mean time by the names of phases, in the repetitions that have it.
  std::map<std::string, std::vector<double>> phase_seconds{};
  /// That a node sends in a step. The first release's models lack it.
  std::optional<double> messages{};
  /// The least times that the platform's links and devices allow, if the run took less; else 0.
  double beaten_wire_seconds = 0;
  double beaten_peak_seconds = 0;
  /// One GPU's mean power in the repetitions that were metered, and the share of the simulated time
  /// in which its kernels filled it. A model keeps only the power that was fitted to them.
  std::vector<double> gpu_watts{};
  double gpu_busy_share = 0;

  double median_seconds() const;
  /// log(measured / simulated).
  double log_residual() const { return std::log(median_seconds() / simulated_seconds); }
};

/// A standard deviation of log time, in two parts, since the throughput of kernels and links
/// repeats far better than overheads do.
struct ErrorScale {
  double throughput = 0;
  double overhead = 0;

  double at(double throughput_share) const {
    return std::hypot(throughput * throughput_share, overhead * (1 - throughput_share));
  }
};

/// How the logarithms of some parameters vary together.
struct Covariance {
  std::vector<std::string> names;
  /// Row by row.
  std::vector<double> values;
};

/// Computing phases that the measured runs could not tell apart.
struct PhaseSum {
  /// The runs that it holds for: an application on a device.
  std::string family;
  std::vector<std::string> phases{};

  /// Theirs, joined by " + ".
  std::string name() const;
  std::string warning() const;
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
  /// The files of the user's own programs that it was fitted for.
  std::vector<scenarios::Described> applications{};
  std::vector<Observation> observations{};
  /// The watts of its platform's GPUs, where runs were metered. See model/costs/power.hpp.
  Parameters power{};
  Covariance covariance{};
  /// By a parameter's name, the value at which it alone would take longer than a measured run did.
  std::map<std::string, double> ceilings{};
  std::vector<PhaseSum> phase_sums{};
  /// The structural error that one doubling past the measured runs adds, to the log of computing
  /// time and of the rest.
  ErrorScale growth{0.01, 0.2};
  /// As the first release's models may say.
  bool growth_is_fitted = false;
  /// The median of that error, for the time that is not computing.
  double drift = 0;
  std::optional<HeldOutScore> validation{};
  /// What its file says to no effect, or to another than it seems. None is refused, since a release
  /// has opened such files.
  std::vector<std::string> file_warnings{};

  /// Reasons to distrust all its answers, which every use must repeat.
  std::vector<std::string> warnings() const;
};

/// Both put its applications in use, and throw InputError.
Model read_model(const std::filesystem::path& path);
Model parse_model(std::string_view text, const std::string& file_name);

std::string model_text(const Model& model);

}  // namespace orrery::model
