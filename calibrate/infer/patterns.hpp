#pragma once

#include <optional>

#include "calibrate/infer/steps.hpp"
#include "scenarios/forms/grid.hpp"

namespace orrery::calibrate::infer {

using scenarios::Algorithm;
using scenarios::CollectiveKind;
using scenarios::Grid;
using scenarios::Triple;

/// A collective as an application file describes it. The program may have built it from sends.
struct CollectiveForm {
  CollectiveKind kind = CollectiveKind::barrier;
  Algorithm algorithm = Algorithm::automatic;
  /// Empty for a collective of all ranks.
  std::optional<int> axis{};
  bool is_hand_made = false;

  auto operator<=>(const CollectiveForm&) const = default;
};

/// The process grid of every run, and the communication pattern of each call site.
struct Arrangement {
  int axes = 1;
  std::array<bool, scenarios::max_axes> periodic{};
  /// The longest side is the last, as MPI_Dims_create and MPI_Cart_create arrange it.
  bool longest_last = false;
  /// One for each run.
  std::vector<Grid> grids{};
  /// Each sending call site's pattern, by the site's hash: a collective, or empty for messages to
  /// neighbours. Sites that fit no pattern are absent.
  std::map<std::uint64_t, std::optional<CollectiveForm>> senders{};
  /// The sites that fit no pattern in some run.
  SiteSet strays{};
};

/// `runs` come largest first.
Arrangement find_arrangement(std::span<const SteppedRun> runs);

/// The default grid that an application file would use for that many ranks.
Triple usual_sides(long ranks, const Arrangement& arrangement);

/// The offset from a rank to a neighbour: -1, 0 or 1 on each axis, and 1 if both ways lead there.
std::optional<Triple> offset_between(const Grid& grid, long from, long to);

/// Whether the two directions along the axis lead to the same rank.
inline bool is_two_round(const Grid& grid, int axis) {
  return grid.periodic.at(axis) && grid.sides.at(axis) == 2;
}

/// The 26 offsets. Those with one, two and three non-zero parts are faces, edges and corners.
const std::vector<Triple>& neighbour_offsets();

/// A bit for each axis that the offset moves along.
inline int axes_of(const Triple& offset) {
  return (offset[0] != 0 ? 1 : 0) | (offset[1] != 0 ? 2 : 0) | (offset[2] != 0 ? 4 : 0);
}

/// The form of an MPI collective call by all ranks.
CollectiveForm form_of_all(Operation operation);

/// The form of an MPI collective call. Empty if its members are neither all ranks nor a grid line.
std::optional<CollectiveForm> form_of(Operation operation, const std::vector<long>& members,
                                      const Grid& grid);

/// Calls `each` with the sender, the receiver and the bytes of every message of one call. Returns
/// the number of turns that they take.
long for_each_message(const CollectiveForm& form, long members, long bytes,
                      scenarios::Library library,
                      const std::function<void(long, long, long)>& each);

}  // namespace orrery::calibrate::infer
