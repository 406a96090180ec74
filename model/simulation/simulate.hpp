#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/costs/cost_model.hpp"
#include "model/schedule/notes.hpp"
#include "model/simulation/engine.hpp"
#include "support/timeline.hpp"

namespace orrery::model {

struct Fidelity {
  /// About how many operations to simulate. Without a number, nothing is folded.
  std::optional<long> operations = 250'000;
  Sharing sharing = Sharing::automatic;
  /// Without one, there is no noise.
  std::optional<long> seed = 1;
  bool with_timeline = false;
  /// Lists the parameters that are not on the critical path as well.
  bool with_idle_parameters = false;
  /// Finds Outcome::loads.
  bool with_loads = true;
  /// A described application's ranks go in lockstep wherever they do in a fit, and not only where
  /// they are too many to schedule. Fitted costs make up for that method's error, and so hold only
  /// with it.
  bool as_in_a_fit = true;

  static Fidelity exact(std::optional<long> seed) { return {std::nullopt, Sharing::simgrid, seed}; }
};

/// A parameter on the critical path, and the time there that it scales.
struct Influence {
  Parameter parameter;
  double seconds = 0;
};

/// A rank's mean time in all phases and groups of one name.
struct PhaseOutcome {
  std::string name;
  double seconds = 0;
  /// Without the groups. Over all names these add up to the time at which the mean rank ends.
  double own_seconds = 0;
  std::vector<Influence> influences{};
  double throughput_share = 0;
};

/// What is left of a run's traffic under the thriftiest algorithm that its library could choose.
struct NeededTraffic {
  /// Of all its bytes.
  double share = 1;
  /// That one node's bytes take on its links.
  double node_seconds = 0;
};

struct Outcome {
  double seconds = 0;
  /// By Part; they add up to `seconds`.
  std::array<double, part_names.size()> part_seconds{};
  std::vector<Influence> influences;
  /// Each parameter's time on the resource or link where it has most, on the critical path or not.
  std::vector<Influence> loads;
  Amounts amounts;
  NeededTraffic needed;
  /// How it was obtained, in words.
  std::string method;
  std::vector<AlgorithmInUse> algorithms;
  /// In the order of the application's phase_names.
  std::vector<PhaseOutcome> phases;
  /// Of the steps that were simulated.
  Timeline timeline;

  /// The share of the time that goes to kernels and bytes, which repeats and extrapolates far
  /// better than overheads do.
  double throughput_share = 0;
};

/// The nodes that a platform must have for the run.
long nodes_needed(const scenarios::Run& run, const platforms::Platform& platform);

/// Refuses at once what `simulate` could not do.
void check_simulable(const scenarios::Run& run, const platforms::Platform& platform,
                     const Fidelity& fidelity);

/// With fair sharing it may be called from several threads.
Outcome simulate(CostModel model, Network& network, const scenarios::Run& run,
                 const Fidelity& fidelity);

}  // namespace orrery::model
