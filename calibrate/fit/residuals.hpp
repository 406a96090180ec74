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
  /// The standard deviation of log time between repetitions.
  double noise_sd = 0;
  /// By how much the model misses the overheads of such runs, as a standard deviation.
  double overhead_misfit = usual_misfit.overhead;
  /// The extra standard deviation of log computing time, for an unmeasured device or crossed limit.
  double computing_sd = 0;
  /// The most nodes that this workload was measured on, under this runtime; 0 for none.
  long measured_nodes = 0;
  /// How far the run is past the closest such measured run; see doublings_past.
  double doublings = 0;
  /// How many times larger or smaller its problem is than any measured one; at least 1.
  double size_ratio = 1;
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
/// measured node count the correction is constant, so all scaling comes from the simulation.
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
