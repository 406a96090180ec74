#pragma once

#include "model/simulation/simulate.hpp"
#include "platforms/generate.hpp"
#include "scenarios/recording/application.hpp"

namespace orrery::model {

/// What the lowering needs of a recorded run.
struct Replay {
  const recording::Recording& recording;
  scenarios::Library library;
  /// The core speed at which the computing takes as long as it did in the recording.
  double core_flops_per_second;
  /// Null if the recording has none.
  const recording::Loop* loop;
  /// The library of the calls in streams, and the recorded GPU unless that is the platform's.
  scenarios::Library stream_library;
  const platforms::GpuPreset* gpu;
};

/// Which calls of a recorded run match under that model's eager limit.
const recording::Matching& matching_of(const scenarios::Run& run, CostModel model);

/// The parts of check_simulable and simulate for a recorded run.
void check_replayable(const scenarios::Run& run, const platforms::Platform& platform);
Outcome simulate_replay(CostModel& model, Network& network, const scenarios::Run& resolved_run,
                        const Fidelity& fidelity);

/// Assumed: nine in ten cores are within a factor of two of the speed that is assumed for them.
inline Parameter unstated_speed(double flops_per_second) {
  return {"recording.core_speed", "flop/s", flops_per_second, 0.4};
}

}  // namespace orrery::model
