#pragma once

#include "model/simulation/simulate.hpp"
#include "scenarios/recording/matching.hpp"

namespace orrery::model {

/// A recording, and all the settings of its replay except the network.
struct Replay {
  const recording::Recording& recording;
  /// Gives the nodes and the ranks on each.
  scenarios::Run run;
  scenarios::Library library = scenarios::Library::openmpi;
  /// The core speed at which the computing takes as long as it did in the recording.
  double core_flops_per_second = 0;
  std::optional<long> seed = 1;
  bool with_timeline = false;
};

/// A run with that many ranks, placed in order with `ranks_per_node` on each node.
scenarios::Run replayed_run(long ranks, long ranks_per_node);

struct RankTime {
  double computing_seconds = 0;
  double in_mpi_seconds = 0;
};

/// The calls from one place in the program.
struct SiteTime {
  long calls = 0;
  /// The total over all ranks, and the time of the rank that spends the most there.
  double seconds = 0;
  double longest_seconds = 0;
  long longest_rank = 0;
};

struct ReplayOutcome {
  Outcome outcome;
  std::vector<RankTime> ranks;
  /// Indexed like the recording's sites.
  std::vector<SiteTime> sites;
};

ReplayOutcome simulate_replay(CostModel model, Network& network, const Replay& replay,
                              const recording::Matching& matching);

}  // namespace orrery::model
