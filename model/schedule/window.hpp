#pragma once

#include "scenarios/forms/steps.hpp"

namespace orrery::model {

/// The first nodes of a job, which are scheduled and stand for all. What one of them sends out of
/// the window comes into it again, as it would from another node.
struct Window {
  long nodes = 1;
  long all_nodes = 1;
  /// The run's messages go round a ring, one round after another.
  bool is_ring = false;

  bool is_whole() const { return nodes == all_nodes; }

  /// The nodes that each of its own stands for.
  double weight() const { return static_cast<double>(all_nodes) / static_cast<double>(nodes); }

  /// Who receives in place of `to`. Both are ranks, workers or nodes, of which a node has `each`.
  long receiver(long from, long to, long each) const {
    return is_whole() ? to : wrapped(from + distance(from, to, each), each);
  }

  /// Who sends in place of `from`.
  long sender(long from, long to, long each) const {
    return is_whole() ? from : wrapped(to - distance(from, to, each), each);
  }

  /// Whom `member` sends to in one of `rounds` rounds that stand for those to all others.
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
