#pragma once

#include <vector>

#include "model/costs/cost_model.hpp"
#include "model/costs/kernel_costs.hpp"
#include "scenarios/blocks.hpp"

namespace orrery::model {

/// Where a node's kernels run.
struct NodePlacement {
  Processor processor;
  /// The node whose devices it uses: itself, unless it offloads to another.
  long host_node = 0;
  /// Of the host node, in use.
  long devices = 1;
  /// Workers, of this node and others, that queue for each of them.
  double sharers = 1;
};

/// Refuses a run that asks for more cores or GPUs than the platform's nodes have.
void check_fits(const scenarios::Run& run, const platforms::Platform& platform);

/// One for each of the run's nodes.
std::vector<NodePlacement> place_nodes(const scenarios::Run& run,
                                       const platforms::Platform& platform, const CostModel& model);

/// A rank's share of the node's cores, computing beside its GPUs.
Processor helping_cpu(const scenarios::Run& run, const platforms::Node& node,
                      const CostModel& model);

/// Items dealt to owners in blocks.
class Partition {
 public:
  /// Evenly, as the real programs do.
  Partition(long items, long owners) : items_(items), owners_(owners) {}

  /// In proportion to the owners' speeds.
  Partition(long items, const std::vector<double>& speeds);

  scenarios::Range block(long owner) const;
  long owner(long item) const;

 private:
  long items_;
  long owners_;
  /// Empty for an even split.
  std::vector<long> ends_;
};

/// Part `index` of `parts` of a range.
inline scenarios::Range part_of(scenarios::Range range, long index, long parts) {
  const scenarios::Range part = scenarios::block_of(index, parts, range.size());
  return {range.first + part.first, range.first + part.end};
}

}  // namespace orrery::model
