#pragma once

#include <algorithm>
#include <cmath>

namespace orrery::scenarios {

/// The half-open range [first, end).
struct Range {
  long first = 0;
  long end = 0;

  long size() const { return std::max(0L, end - first); }
  bool contains(long item) const { return first <= item && item < end; }
  Range clipped_to(Range other) const {
    return {std::max(first, other.first), std::min(end, other.end)};
  }
  bool operator==(const Range&) const = default;
};

/// The items of owner `index` when `items` are split as evenly as possible. May be empty.
inline Range block_of(long index, long owners, long items) {
  return {index * items / owners, (index + 1) * items / owners};
}

/// The inverse of block_of.
inline long owner_of(long item, long owners, long items) {
  return ((item + 1) * owners - 1) / items;
}

/// The grid of a 2D block-cyclic distribution: as square as possible, with columns <= rows.
struct TileGrid {
  explicit TileGrid(long places)
      : columns(static_cast<long>(std::sqrt(static_cast<double>(places)))) {
    while (places % columns != 0) --columns;
    rows = places / columns;
  }

  long place_of(long row, long column) const { return row % rows * columns + column % columns; }

  long columns;
  long rows;
};

}  // namespace orrery::scenarios
