#pragma once

#include "model/schedule/critical_path.hpp"
#include "model/schedule/job.hpp"
#include "scenarios/forms/phases.hpp"
#include "support/timeline.hpp"

// Lockstep times phases without scheduling each rank: all ranks enter an exchange or collective
// together, once its slowest participant has arrived. See docs/how-it-works/applications.md.

namespace orrery::model::lockstep {

struct Times {
  CriticalPath total;
  /// A rank's mean time in each phase.
  std::vector<CriticalPath> phases;
  /// The timeline of one step from each class of steps.
  std::vector<Span> spans;
};

/// `model`, `network` and `seed` must be the job's. The algorithms and folds are recorded in `job`.
Times time_phases(Job& job, CostModel& model, Network& network, std::optional<long> seed,
                  const scenarios::Phases& phases, bool with_spans);

/// The processor that runs a rank's computing on that node.
Processor processor_of(const scenarios::Run& run, const Placement& placement, long node);

/// The number of GPUs that share a rank's computing, or 1 if it computes on cores.
inline long devices_of_a_rank(const scenarios::Run& run) {
  return run.on_gpu() ? run.workers_per_rank() : 1;
}

}  // namespace orrery::model::lockstep
