#pragma once

#include <map>
#include <memory>
#include <string>

#include "model/model.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::calibrate {

using model::Model;
using model::Observation;

/// The prior for how far a model misses a kind of run, as standard deviations of log time.
inline constexpr model::ErrorScale usual_misfit{0.02, 0.2};

/// The same for how much the repetitions of a run differ.
inline constexpr model::ErrorScale usual_noise{0.005, 0.08};

/// An outlier: a measured run that similar runs do not predict. It may be a fluke, or the onset of
/// something that the model lacks.
struct Surprise {
  /// The probability that the predicted run shares it, and the change in log time if so.
  double probability = 0;
  double log_ratio = 0;
};

/// What similar measured runs say about a predicted run.
struct Evidence {
  /// The log of measured over simulated time, and its standard deviation.
  double log_correction = 0;
  double correction_sd = 0;
  Surprise surprise{};
  /// The standard deviations of log time between repetitions, below and above their median.
  double faster_noise_sd = 0;
  double slower_noise_sd = 0;
  /// The same between jobs, beyond what the correction covers, if some were disturbed.
  double disturbance_sd = 0;
  /// By how much the model misses such runs, and by how much their overheads scatter.
  model::ErrorScale misfit = usual_misfit;
  double overhead_noise = usual_noise.overhead;
  /// The extra standard deviation of log computing time, for an unmeasured device or crossed limit.
  double computing_sd = 0;
  /// The most nodes that this workload was measured on, under this runtime; 0 for none.
  long measured_nodes = 0;
  bool has_several_node_counts = false;
  /// How far the run is past the closest such measured run; see doublings_past.
  double doublings = 0;
  /// How many times larger or smaller its problem is than any measured one; at least 1.
  double size_ratio = 1;
  /// Whose priors apply: those of a collective, a built-in workload or an application file.
  std::string subject = "application";

  /// The probability that the description is right. If it is below 1, the members after it say what
  /// the timings alone foretell.
  double trust = 1;
  /// For each draw, log(that time / the simulated time).
  std::vector<float> curve_draws{};
  double curve_sd_a_doubling = 0;
  /// The part of that time that ideal scaling accounts for.
  double ideal_share = 1;

  bool is_trusted() const { return trust >= 0.5; }
  double noise_sd() const {
    return std::hypot((faster_noise_sd + slower_noise_sd) / 2, disturbance_sd);
  }
};

/// What a run asks of the network.
struct Scale {
  long nodes = 1;
  /// Messages sent per node per step.
  double messages = 0;
};

/// log2 of the growth in nodes or in messages, whichever has grown more; 0 if neither has.
double doublings_past(Scale measured, Scale asked);

/// A key shared by runs of one workload and kernel. Residuals carry over only within such a family.
std::string family_of(const scenarios::Run& resolved_run);

/// The assumed correlation, from 0 to 1, of two runs' overheads, given their runtimes and options.
double overhead_likeness(const scenarios::Run& resolved_a, const scenarios::Run& resolved_b);

/// A simulation misses each measured run by a little, and similar runs by a similar amount. This
/// carries those residuals over to a prediction, by Gaussian-process regression. Past the largest
/// measured node count the correction is constant. The disturbances of jobs are not carried over.
class Residuals {
 public:
  explicit Residuals(const Model& model);
  ~Residuals();

  Evidence about(const scenarios::Run& run, const model::Outcome& outcome);

  /// The prior correlation of two runs' residuals.
  double correlation(const scenarios::Run& a, double a_throughput_share, const scenarios::Run& b,
                     double b_throughput_share);

  /// The posterior correlation of two runs' residuals, given the measured runs.
  double remaining_correlation(const scenarios::Run& a, const model::Outcome& a_outcome,
                               const scenarios::Run& b, const model::Outcome& b_outcome);

 private:
  class Family;

  const Family& family(const scenarios::Run& resolved_run);

  const Model& model_;
  std::map<std::string, std::vector<Observation>> observations_;
  /// Built on first use.
  std::map<std::string, std::unique_ptr<Family>> families_;
};

}  // namespace orrery::calibrate
