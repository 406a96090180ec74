#pragma once

#include <optional>
#include <set>

#include "model/costs/run_costs.hpp"
#include "model/schedule/notes.hpp"
#include "model/schedule/phase_paths.hpp"
#include "model/schedule/workers.hpp"

namespace orrery::model {

/// A run on a platform: the parts with which every lowering builds its schedule.
struct Job {
  /// `resolved_run` must outlive it. Adds the parameters that `model` lacks. Without a seed there
  /// is no noise.
  Job(CostModel& model, Network& network, const scenarios::Run& resolved_run,
      std::optional<long> seed, std::optional<Window> few_nodes = {})
      : run(resolved_run),
        window(few_nodes.value_or(Window{run.nodes, run.nodes})),
        rules(model.rules),
        costs(model, run),
        placement(run, costs.kernels, network.platform(), model),
        noise(model, run, seed),
        messages(run, window, placement, schedule, network, costs.transfers, noise) {
    noise.deal_to(window.nodes, window.nodes * placement.workers_a_node(), window.is_ring);
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  void end_step() {
    schedule.end_step();
    noise.next_round();
  }

  /// The number of ranks that are scheduled, which is fewer than all if nodes are folded.
  long ranks() const { return std::min(window.nodes * run.ranks_per_node, run.ranks()); }

  const scenarios::Run& run;
  const Window window;
  const scenarios::Rules& rules;
  RunCosts costs;
  const Placement placement;
  Noise noise;
  Schedule schedule;
  Messages messages;
  Workers workers{schedule, placement, costs.transfers, messages, noise};

  /// The rough budget of operations for one collective. If empty, collectives are not folded.
  std::optional<long> call_operations;
  std::set<AlgorithmInUse> algorithms;
  Folds folds;
  std::vector<PhaseSpan> phase_spans;
};

}  // namespace orrery::model
