#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/outputs.hpp"

namespace orrery {

/// A stretch of time that a rank, device or thread spent on one thing.
struct Span {
  std::string lane;
  std::string name;
  double start_seconds = 0;
  double end_seconds = 0;
};

struct Timeline {
  /// Says what ran, and whether it was measured or predicted.
  std::string title;
  std::vector<Span> spans;
};

/// Sorts the spans by time, and moves those that overlap in a lane to numbered lanes beside it.
Timeline without_overlaps(Timeline timeline);

/// A predicted timeline can be made again, and a measured one cannot.
extern const FileKind predicted_timeline;
inline const FileKind measured_timeline{"a measured timeline"};

/// Writes Paje if the name ends in .paje or .trace, and otherwise the JSON that Perfetto opens.
void write_timeline(const std::filesystem::path& path, const Timeline& timeline);

}  // namespace orrery
