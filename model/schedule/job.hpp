#pragma once

#include <optional>

#include "model/costs/run_costs.hpp"
#include "model/schedule/workers.hpp"

namespace orrery::model {

/// A run on a platform: the parts with which every lowering builds its schedule.
struct Job {
  /// `resolved_run` must outlive it. Adds the parameters that `model` lacks. Without a seed there
  /// is no noise.
  Job(CostModel& model, Network& network, const scenarios::Run& resolved_run,
      std::optional<long> seed)
      : run(resolved_run),
        costs(model, run),
        placement(run, costs.kernels, network.platform(), model),
        noise(model, run, seed),
        messages(run, placement, schedule, network, costs.transfers, noise) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  void end_step() {
    schedule.end_step();
    noise.next_round();
  }

  const scenarios::Run& run;
  RunCosts costs;
  const Placement placement;
  Noise noise;
  Schedule schedule;
  Messages messages;
  Workers workers{schedule, placement, costs.transfers, messages, noise};
};

}  // namespace orrery::model
