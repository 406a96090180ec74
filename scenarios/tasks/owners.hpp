#pragma once

#include "scenarios/tasks/graph.hpp"

namespace orrery::tasks {

/// How data are dealt to their owners.
enum class Dealing : std::uint8_t { automatic, recorded, cyclic, blocks };

/// Where a graph's data and tasks are, among `count` owners.
class Owners {
 public:
  /// The graph must outlive it, and `dealing` is not `automatic`.
  Owners(const Graph& graph, Dealing dealing, long count);

  /// Absent for a datum that no task writes and that has no coordinates. It is where it is read.
  Index of_datum(Index datum) const { return of_data_[datum]; }

  /// The first of the owners that stand for a recorded rank.
  Index of_rank(Index rank) const { return static_cast<Index>(rank * count_ / graph_.trace.ranks); }

  /// For a task that no datum binds: each owner in turn.
  Index next(Index rank);

  /// Whether each owner is one recorded rank, so that the recorded messages apply.
  bool are_as_recorded() const {
    return dealing_ == Dealing::recorded && count_ == graph_.trace.ranks;
  }

 private:
  void deal_by_coordinates();

  const Graph& graph_;
  Dealing dealing_;
  long count_;
  std::vector<Index> of_data_;
  /// For each recorded rank, how often next() was called.
  std::vector<long> turns_;
};

}  // namespace orrery::tasks
