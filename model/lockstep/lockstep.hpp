#pragma once

#include "model/schedule/critical_path.hpp"
#include "model/schedule/job.hpp"
#include "scenarios/forms/phases.hpp"
#include "support/timeline.hpp"

// Times phases without a schedule of their ranks: all ranks enter each exchange and collective
// together, when the slowest of those that it joins has come. See docs/models/applications.md.

namespace orrery::model::lockstep {

struct Times {
  CriticalPath total;
  /// A rank's mean, for each phase.
  std::vector<CriticalPath> phases;
  /// Of one step of each class.
  std::vector<Span> spans;
};

/// `job` has this model, network and seed, and gets the notes.
Times time_phases(Job& job, CostModel& model, Network& network, std::optional<long> seed,
                  const scenarios::Phases& phases, bool with_spans);

/// What runs a rank's computing on that node.
Processor processor_of(const scenarios::Run& run, const Placement& placement, long node);

/// The GPUs that share a rank's computing, or 1 for its cores.
inline long devices_of_a_rank(const scenarios::Run& run) {
  return run.on_gpu() ? run.workers_per_rank() : 1;
}

}  // namespace orrery::model::lockstep
