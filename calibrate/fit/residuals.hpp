#pragma once

#include <map>
#include <memory>
#include <string>

#include "model/model.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::calibrate {

using model::Model;
using model::Observation;

/// By how much a model misses a kind of run, until measured ones say otherwise.
inline constexpr model::ErrorScale usual_misfit{0.02, 0.2};

/// A measured run that its neighbours did not foretell. It may be a fluke, or the start of
/// something that the model lacks.
struct Surprise {
  /// That a question shares it, and then by how much its log time differs.
  double probability = 0;
  double log_ratio = 0;
};

/// What measured runs say about a run that is like them.
struct Evidence {
  /// The log of measured over simulated time, and its standard deviation.
  double log_correction = 0;
  double correction_sd = 0;
  Surprise surprise{};
  /// From one repetition to the next.
  double noise_sd = 0;
  /// By how much the model misses the overheads of such runs, as a standard deviation.
  double overhead_misfit = usual_misfit.overhead;
  /// Of the log of its computing time, on a device or past a limit that no measured run has met.
  double computing_sd = 0;
  /// The most nodes that this workload was measured on, under this runtime; 0 for none.
  long measured_nodes = 0;
  /// How far it is past the closest such run, by doublings_past.
  double doublings = 0;
  /// How many times larger or smaller its problem is than any measured one; at least 1.
  double size_ratio = 1;
};

/// What a run asks of the network.
struct Scale {
  long nodes = 1;
  /// That a node sends in a step.
  double messages = 0;
};

double messages_a_node(const scenarios::Run& run, const model::Outcome& outcome);

/// Of the nodes or of the messages, whichever has grown more; 0 if neither has.
double doublings_past(Scale measured, Scale asked);

/// Runs that share a kernel, and so may lend each other their residuals.
std::string family_of(const scenarios::Run& resolved_run);

/// From 0 to 1: how far two runs that differ in their runtime or options share their overheads.
double overhead_likeness(const scenarios::Run& resolved_a, const scenarios::Run& resolved_b);

/// A simulation misses each measured run by a little, and similar runs by a similar amount. This
/// carries those residuals over to a question, by Gaussian-process regression. Past the largest
/// measured node count the correction stays as it is there: all scaling is the simulation's.
class Residuals {
 public:
  explicit Residuals(const Model& model);
  ~Residuals();

  Evidence about(const scenarios::Run& run, const model::Outcome& outcome);

  /// Of two runs' residuals.
  double correlation(const scenarios::Run& a, double a_throughput_share, const scenarios::Run& b,
                     double b_throughput_share);

  /// The same of what the measured runs leave open.
  double remaining_correlation(const scenarios::Run& a, const model::Outcome& a_outcome,
                               const scenarios::Run& b, const model::Outcome& b_outcome);

 private:
  class Family;

  const Family& family(const scenarios::Run& resolved_run);

  const Model& model_;
  std::map<std::string, std::vector<Observation>> observations_;
  /// Made when first asked about.
  std::map<std::string, std::unique_ptr<Family>> families_;
};

}  // namespace orrery::calibrate
