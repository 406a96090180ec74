#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace orrery::scenarios {

inline constexpr int max_axes = 3;

/// One number for each of x, y and z.
using Triple = std::array<long, max_axes>;

/// A Cartesian grid of ranks, in which x varies fastest.
struct Grid {
  Triple sides{1, 1, 1};
  std::array<bool, max_axes> periodic{};

  long ranks() const { return sides[0] * sides[1] * sides[2]; }

  /// The difference in rank between neighbours along the axis.
  long stride(int axis) const { return axis == 0 ? 1 : sides[axis - 1] * stride(axis - 1); }

  Triple place_of(long rank) const {
    return {rank % sides[0], rank / sides[0] % sides[1], rank / sides[0] / sides[1]};
  }

  /// Moves on to the next rank's place.
  void advance(Triple& place) const {
    for (int axis = 0; axis < max_axes && ++place[axis] == sides[axis]; ++axis) place[axis] = 0;
  }

  /// The rank at `place` + `offset`, or nullopt past an edge that is not periodic.
  std::optional<long> rank_at(const Triple& place, const Triple& offset) const {
    long rank = 0;
    for (int axis = max_axes - 1; axis >= 0; --axis) {
      long there = place[axis] + offset[axis];
      if (there < 0 || there >= sides[axis]) {
        if (!periodic[axis]) return std::nullopt;
        there = (there % sides[axis] + sides[axis]) % sides[axis];
      }
      rank = rank * sides[axis] + there;
    }
    return rank;
  }
};

/// The sides that the MPI standard asks of MPI_Dims_create: as close to each other as possible, and
/// the longest first.
Triple balanced_sides(long ranks, int axes);

/// Parses text such as 8x4x2. Axes that it leaves out get 0. Throws InputError.
Triple parse_sides(std::string_view text);
std::string sides_text(const Triple& sides);

}  // namespace orrery::scenarios
