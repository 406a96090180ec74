#include "scenarios/recording/time_slices.hpp"

#include <algorithm>

namespace orrery::recording {

TimeSlices::TimeSlices(std::span<const std::vector<GpuWork>> by_rank) {
  std::vector<std::tuple<std::int64_t, long, std::size_t>> edges;
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    for (const GpuWork& work : by_rank[rank]) {
      if (is_copy(work.kind) || work.end_nanoseconds == work.start_nanoseconds) continue;
      edges.emplace_back(work.start_nanoseconds, 1, rank);
      edges.emplace_back(work.end_nanoseconds, -1, rank);
    }
  }
  std::ranges::sort(edges);
  std::vector<long> running(by_rank.size());
  for (const auto& [nanoseconds, more, rank] : edges) {
    running[rank] += more;
    if (running[rank] != (more > 0 ? 1 : 0)) continue;
    changes_.push_back(changes_.back().advanced_to(nanoseconds));
    changes_.back().ranks += more;
  }
}

TimeSlices::Change TimeSlices::Change::advanced_to(std::int64_t later_nanoseconds) const {
  const double seconds = seconds_in(later_nanoseconds - nanoseconds);
  if (ranks == 0) return {later_nanoseconds, ranks, own_seconds, idle_seconds + seconds};
  return {later_nanoseconds, ranks, own_seconds + seconds / static_cast<double>(ranks),
          idle_seconds};
}

TimeSlices::Change TimeSlices::at(std::int64_t nanoseconds) const {
  return std::prev(std::ranges::upper_bound(changes_, nanoseconds, {}, &Change::nanoseconds))
      ->advanced_to(nanoseconds);
}

double TimeSlices::own_seconds(std::int64_t from_nanoseconds, std::int64_t to_nanoseconds) const {
  if (changes_.size() == 1) return seconds_in(to_nanoseconds - from_nanoseconds);
  return at(to_nanoseconds).own_seconds - at(from_nanoseconds).own_seconds;
}

double TimeSlices::idle_seconds(std::int64_t from_nanoseconds, std::int64_t to_nanoseconds) const {
  if (changes_.size() == 1) return seconds_in(to_nanoseconds - from_nanoseconds);
  return at(to_nanoseconds).idle_seconds - at(from_nanoseconds).idle_seconds;
}

}  // namespace orrery::recording
