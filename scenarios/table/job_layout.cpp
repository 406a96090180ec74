#include "scenarios/table/job_layout.hpp"

#include <algorithm>
#include <initializer_list>

#include "support/require.hpp"
#include "support/wording.hpp"

namespace orrery::scenarios {
namespace {

/// Rounded up, since the last node may be partly filled. 0 if either is not stated.
long stated_share(long count, long parts) { return parts == 0 ? 0 : (count + parts - 1) / parts; }

long first_stated(std::initializer_list<long> counts) {
  const auto* const found = std::ranges::find_if(counts, [](long count) { return count > 0; });
  return found == counts.end() ? 0 : *found;
}

}  // namespace

JobLayout layout_of(const JobCounts& counts, long usual_ranks_per_node, DeviceKind device) {
  const long threads = std::max(counts.threads_per_rank, 1L);
  long nodes = first_stated({counts.nodes, stated_share(counts.gpus, counts.gpus_per_node),
                             stated_share(counts.cores, counts.cores_per_node)});
  long ranks_per_node = counts.ranks_per_node;
  if (nodes == 0) {
    const long ranks =
        first_stated({counts.ranks, counts.gpus, stated_share(counts.cores, threads)});
    require(ranks > 0, "nothing says how many nodes this run had; give its nodes or its ranks");
    const long most = first_stated({ranks_per_node, usual_ranks_per_node, counts.gpus_per_node,
                                    counts.cores_per_node / threads});
    require(most > 0, "this run had {}, but nothing says on how many nodes; give --ranks-per-node",
            counts.ranks > 0  ? counted(counts.ranks, "rank")
            : counts.gpus > 0 ? counted(counts.gpus, "GPU")
                              : counted(counts.cores, "core"));
    nodes = stated_share(ranks, most);
    // Counting the last node as full would credit the run with ranks that it did not have.
    ranks_per_node = stated_share(ranks, nodes);
  }
  for (const long total : {counts.ranks, counts.cores, counts.gpus}) {
    require(total == 0 || total >= nodes,
            "{} ranks, cores or GPUs cannot fill {} nodes; give those of the whole job, or name "
            "the column like ranks_per_node",
            total, nodes);
  }
  const long gpus = first_stated({stated_share(counts.gpus, nodes), counts.gpus_per_node});
  const long cores = first_stated({stated_share(counts.cores, nodes), counts.cores_per_node});
  // A run on a few cores of a node has no room for the usual ranks.
  const long usual = cores > 0 ? std::min(usual_ranks_per_node, cores) : usual_ranks_per_node;
  ranks_per_node = first_stated(
      {ranks_per_node, stated_share(counts.ranks, nodes), usual, gpus, cores / threads});
  if (device == DeviceKind::gpu)
    return {nodes, ranks_per_node, first_stated({gpus, ranks_per_node})};
  return {nodes, ranks_per_node, threads > 1 ? std::max(ranks_per_node, 1L) * threads : 0};
}

}  // namespace orrery::scenarios
