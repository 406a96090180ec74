#pragma once

#include <optional>

#include "model/costs/kernel_costs.hpp"
#include "model/costs/noise.hpp"
#include "model/costs/transfer_costs.hpp"
#include "model/schedule/placement.hpp"
#include "model/schedule/schedule.hpp"

namespace orrery::model {

/// A worker: a core or GPU as a rank sees it. They are numbered rank by rank over the whole job.
using Worker = long;

/// A run on a platform, as the models of all runtimes see it: what runs where, and how to add a
/// kernel or a message to the schedule, with its noise.
class Job {
 public:
  /// `resolved_run` has the steps that are to be simulated. Adds the parameters that `model`
  /// lacks. Without a seed there is no noise.
  Job(CostModel& model, Network& network, scenarios::Run resolved_run, std::optional<long> seed);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  const scenarios::Run run;
  const TransferCosts transfers;
  Schedule schedule;

  /// The cost of a runtime's own parameter, in seconds, with its default.
  Cost overhead(const std::string& name, double default_seconds,
                ParameterKind kind = ParameterKind::cost);
  double parameter_value(const Parameter& assumed);

  /// A parameter as an overhead, to be scaled by the caller.
  Cost term(const Parameter& assumed);

  long node_of_rank(long rank) const { return rank / run.ranks_per_node; }
  long workers() const { return run.ranks() * run.workers_per_rank(); }
  long node_of_worker(Worker worker) const { return node_of_rank(worker / run.workers_per_rank()); }

  const platforms::Node& hardware(long node) const { return network_.platform().nodes()[node]; }
  const Processor& processor(long node) const { return placements_[node].processor; }
  const KernelCosts& kernels(const Processor& processor) const;

  /// A rank's share of the node's cores, computing beside its GPUs.
  Processor helping_cpu(long node) const;

  /// Whether the node's data lives in a GPU of its own, and must be copied to be sent.
  bool has_own_gpu(long node) const;

  /// Splits items over owners that are themselves spread evenly over the nodes.
  Partition partition(long items, long owners) const;

  /// The processors that have been given work.
  long devices() const;

  /// The queue of the device that the worker uses.
  Resource device_of(Worker worker) const;

  /// A kernel, with noise. Without a resource it does not queue.
  Op work(Worker worker, Resource resource, Cost cost, After after);

  /// The same on the worker's device. If that is on another node, the bytes go there and back.
  Op compute(Worker worker, const Cost& cost, After after, long bytes_in = 0, long bytes_out = 0);

  /// Data on its way, without the processors' part. It may stand for several like it.
  Op transfer(long from_node, long to_node, long bytes, After after, double copies = 1);

  /// A control message, too small to hold anything up.
  Cost signal(long from_node, long to_node);

  /// The time that small messages keep their route busy, for a sender that counts it as its own.
  Cost injection(long from_node, long to_node, double bytes);

  void count_message(long bytes, double copies = 1);

  /// Deals the workers new noise.
  void next_round() { noise_.next_round(); }
  void end_step();

 private:
  CostModel& model_;
  Network& network_;
  const KernelCosts cpu_;
  const KernelCosts gpu_;
  std::vector<NodePlacement> placements_;
  std::vector<Resource> first_device_;
  Noise noise_;
};

}  // namespace orrery::model
