#include "scenarios/tasks/owners.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "scenarios/blocks.hpp"

namespace orrery::tasks {

Owners::Owners(const Graph& graph, Dealing dealing, long count)
    : graph_(graph),
      dealing_(dealing),
      count_(count),
      of_data_(graph.trace.data.size(), absent),
      turns_(graph.trace.ranks) {
  const Trace& trace = graph.trace;
  std::vector<bool> is_written(trace.data.size());
  for (const Entry& entry : trace.entries) {
    for (const Operand& operand : entry.operands) {
      if (entry.kind != Entry::receive && operand.writes()) is_written[operand.datum] = true;
    }
  }
  if (dealing != Dealing::recorded) deal_by_coordinates();
  std::vector<Index> rest;
  for (Index datum = 0; datum < std::ssize(trace.data); ++datum) {
    if (of_data_[datum] == absent && (is_written[datum] || are_as_recorded()))
      rest.push_back(datum);
  }
  std::ranges::stable_sort(rest, {}, [&](Index datum) { return trace.data[datum].rank; });
  for (long position = 0; const Index datum : rest) {
    of_data_[datum] =
        dealing == Dealing::blocks
            ? static_cast<Index>(scenarios::owner_of(position++, count, std::ssize(rest)))
            : next(trace.data[datum].rank);
  }
}

Index Owners::next(Index rank) {
  if (dealing_ != Dealing::recorded) return static_cast<Index>(turns_.front()++ % count_);
  const long share = std::max(of_rank(rank + 1) - of_rank(rank), 1);
  return static_cast<Index>(of_rank(rank) + turns_[rank]++ % share);
}

void Owners::deal_by_coordinates() {
  using scenarios::Range;
  const std::vector<Datum>& data = graph_.trace.data;
  constexpr long far = std::numeric_limits<int>::max();
  std::array extents{Range{far, -far}, Range{far, -far}};
  for (const Datum& datum : data) {
    for (std::size_t axis = 0; axis < std::min(datum.coordinates.size(), extents.size()); ++axis) {
      extents[axis] = {std::min(extents[axis].first, datum.coordinates[axis]),
                       std::max(extents[axis].end, datum.coordinates[axis] + 1)};
    }
  }
  const scenarios::TileGrid grid(count_);
  for (std::size_t index = 0; index < data.size(); ++index) {
    const std::vector<long>& own = data[index].coordinates;
    if (own.empty()) continue;
    const auto along = [&](std::size_t axis, long places) {
      const long offset = own[axis] - extents[axis].first;
      return dealing_ == Dealing::cyclic
                 ? offset % places
                 : scenarios::owner_of(offset, places, extents[axis].size());
    };
    // Data that lie along one axis are dealt over all owners.
    const long owner = own.size() == 1 || extents[1].size() == 1 ? along(0, count_)
                       : extents[0].size() == 1
                           ? along(1, count_)
                           : grid.place_of(along(0, grid.rows), along(1, grid.columns));
    of_data_[index] = static_cast<Index>(owner);
  }
}

}  // namespace orrery::tasks
