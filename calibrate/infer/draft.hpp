#pragma once

#include "calibrate/infer/description.hpp"

namespace orrery::calibrate::infer {

/// A description, and what it was made from.
struct Draft {
  std::vector<SteppedRun> runs;
  Arrangement arrangement{};
  Written written{};

  /// Such as 3x3x2.
  std::string grid_of(std::size_t run) const;
};

/// Whether messages are matched to patterns, or only the growth of all is described.
enum class Patterns : std::uint8_t { sought, ignored };

/// `sources` come largest first. Throws InputError if one has no loop.
Draft draft_of(std::span<const Source> sources, Patterns patterns);

}  // namespace orrery::calibrate::infer
