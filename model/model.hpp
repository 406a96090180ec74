#pragma once

#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/costs/cost_model.hpp"
#include "scenarios/described/application.hpp"
#include "scenarios/table/shared_values.hpp"
#include "support/outputs.hpp"

namespace orrery::model {

inline constexpr long model_format = 2;
inline constexpr std::size_t max_model_bytes = std::size_t{64} << 20;

/// A run that the model was fitted on.
struct Observation {
  scenarios::Run run;
  /// One time for each repetition.
  std::vector<double> measured_seconds{};
  double simulated_seconds = 0;
  double throughput_share = 0;
  /// Whether other jobs took processor time from all of its repetitions.
  bool disturbed = false;
  /// A rank's mean time in each phase, by phase name, for the repetitions that timed the phase.
  std::map<std::string, std::vector<double>> phase_seconds{};
  /// The messages that a node sends in a step.
  double messages = 0;
  /// The lower bounds on time from the platform's links and devices, if the run beat them; else 0.
  double beaten_wire_seconds = 0;
  double beaten_peak_seconds = 0;
  /// One GPU's mean power in each metered repetition, and the share of the simulated time in which
  /// kernels kept it fully busy. A model file keeps only the power that was fitted to these.
  std::vector<double> gpu_watts{};
  double gpu_busy_share = 0;
  /// The fitted log of the factor by which its job was slowed, beyond what is usual.
  double log_disturbance = 0;

  double median_seconds() const;
  /// log(measured / simulated), which includes the disturbance.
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

/// The covariance matrix of the logarithms of the named parameters.
struct Covariance {
  std::vector<std::string> names;
  /// In row-major order.
  std::vector<double> values;
};

/// Computing phases that the measured runs could not tell apart.
struct PhaseSum {
  /// The family of runs that this applies to: an application on a device.
  std::string family;
  std::vector<std::string> phases{};

  /// The phases' names, joined by " + ".
  std::string name() const;
  std::string warning() const;
};

/// How a model did on the runs that its calibration held out.
struct HeldOutScore {
  long runs = 0;
  double mean_error = 0;
  /// The share of repetitions inside their 90% intervals.
  double coverage = 0;

  /// The thresholds are chosen, not fitted. Even an idle machine can fail them if its speed drifts.
  bool passed() const { return mean_error <= 0.25 && coverage >= 0.5; }
};

/// Everything that a prediction needs.
struct Model {
  platforms::Platform platform;
  CostModel costs = CostModel::assumed_for(platform);
  std::string machine{};
  /// Free text from the user.
  std::string description{};
  /// The application files of the user's own programs that the model was fitted for.
  std::vector<scenarios::Described> applications{};
  std::vector<Observation> observations{};
  /// The fitted power of the platform's GPUs, if runs were metered. See model/costs/power.hpp.
  Parameters power{};
  Covariance covariance{};
  /// Upper bounds by parameter name: the value at which that parameter alone would take longer than
  /// a measured run did.
  std::map<std::string, double> ceilings{};
  std::vector<PhaseSum> phase_sums{};
  std::optional<HeldOutScore> validation{};

  /// Reasons to distrust all of the model's answers. Every use of the model must show them.
  std::vector<std::string> warnings() const;

  /// What a question takes for the columns that it leaves out.
  scenarios::SharedValues shared_values() const;
};

/// Both functions register the model's applications, and throw InputError for a bad model.
Model read_model(const std::filesystem::path& path);
Model parse_model(std::string_view text, const std::string& file_name);

std::string model_text(const Model& model);

extern const FileKind model_kind;

}  // namespace orrery::model
