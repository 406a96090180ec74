#pragma once

#include "scenarios/forms/steps.hpp"

namespace orrery::model {

/// The first nodes of a job, which are scheduled and represent all. A message that leaves the
/// window re-enters it, as if from another node.
struct Window {
  long nodes = 1;
  long all_nodes = 1;
  /// The run's messages go round a ring, one round after another.
  bool is_ring = false;

  bool is_whole() const { return nodes == all_nodes; }

  /// The number of the job's nodes that each node of the window represents.
  double weight() const { return static_cast<double>(all_nodes) / static_cast<double>(nodes); }

  /// The member of the window that receives in place of `to`. Members are ranks, workers or nodes,
  /// and a node has `each` of them.
  long receiver(long from, long to, long each) const {
    return is_whole() ? to : wrapped(from + distance(from, to, each), each);
  }

  /// The member of the window that sends in place of `from`.
  long sender(long from, long to, long each) const {
    return is_whole() ? from : wrapped(to - distance(from, to, each), each);
  }

  /// The destination of `member` in one of `rounds` sampled rounds of an all-to-all exchange.
  long partner(long member, long round, long rounds, long each) const {
    const long members = all_nodes * each;
    return is_whole()
               ? scenarios::sampled_partner(member, round, rounds, members)
               : (member + scenarios::sampled_distance(round, rounds, members - 1)) % members;
  }

 private:
  /// The shorter way round, so that neighbours stay neighbours.
  long distance(long from, long to, long each) const {
    const long members = all_nodes * each;
    const long ahead = (to - from + members) % members;
    return 2 * ahead > members ? ahead - members : ahead;
  }

  long wrapped(long member, long each) const {
    const long members = nodes * each;
    return (member % members + members) % members;
  }
};

}  // namespace orrery::model
