#pragma once

#include <optional>

#include "calibrate/infer/steps.hpp"
#include "scenarios/forms/grid.hpp"

namespace orrery::calibrate::infer {

using scenarios::Algorithm;
using scenarios::CollectiveKind;
using scenarios::Grid;
using scenarios::Triple;

/// A collective as a description has it. The program may have made it of messages itself.
struct CollectiveForm {
  CollectiveKind kind = CollectiveKind::barrier;
  Algorithm algorithm = Algorithm::automatic;
  /// Without one, it is of all ranks.
  std::optional<int> axis{};
  bool is_hand_made = false;

  auto operator<=>(const CollectiveForm&) const = default;
};

/// How the ranks of all runs are arranged, and what each site does among them.
struct Arrangement {
  int axes = 1;
  std::array<bool, scenarios::max_axes> periodic{};
  /// As MPI_Dims_create and MPI_Cart_create leave it.
  bool longest_last = false;
  /// By run.
  std::vector<Grid> grids{};
  /// By the hashes of the sites that send messages: nothing for those that go to neighbours.
  /// Sites that fit no pattern are absent.
  std::map<std::uint64_t, std::optional<CollectiveForm>> senders{};
};

/// `runs` come largest first. Throws InputError with the site that fits no pattern.
Arrangement find_arrangement(std::span<const SteppedRun> runs);

/// What a description takes the grid of that many ranks to be.
Triple usual_sides(long ranks, const Arrangement& arrangement);

/// From one rank to a neighbour, each part -1, 0 or 1. Where both ways round lead there, it is 1.
std::optional<Triple> offset_between(const Grid& grid, long from, long to);

/// Whether the two directions along the axis lead to the same rank.
inline bool is_two_round(const Grid& grid, int axis) {
  return grid.periodic.at(axis) && grid.sides.at(axis) == 2;
}

/// The 26 offsets, of which those with one, two and three parts are faces, edges and corners.
const std::vector<Triple>& neighbour_offsets();

/// A bit for each axis that the offset moves along.
inline int axes_of(const Triple& offset) {
  return (offset[0] != 0 ? 1 : 0) | (offset[1] != 0 ? 2 : 0) | (offset[2] != 0 ? 4 : 0);
}

/// Of a library's collective. Nothing if its members are neither all ranks nor a line of the grid.
std::optional<CollectiveForm> form_of(Operation operation, const std::vector<long>& members,
                                      const Grid& grid);

/// Calls `each` with the sender, the receiver and the bytes of every message of one call.
void for_each_message(const CollectiveForm& form, long members, long bytes,
                      scenarios::Library library,
                      const std::function<void(long, long, long)>& each);

}  // namespace orrery::calibrate::infer
