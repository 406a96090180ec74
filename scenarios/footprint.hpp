#pragma once

#include <cstdint>
#include <initializer_list>

// The keys under which StarPU's performance models hold the times of tasks. The real program
// learns those times; an emulation writes them in advance.

namespace orrery::scenarios {

inline constexpr const char* graph_task_model = "orrery_graph_task";
inline constexpr const char* body_step_model = "orrery_body_step";

inline std::uint32_t footprint_of(std::initializer_list<long> features) {
  std::uint64_t hash = 0;
  for (const long feature : features) {
    hash = (hash + static_cast<std::uint64_t>(feature) + 1) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return static_cast<std::uint32_t>(hash);
}

inline std::uint32_t graph_task_footprint(long iterations, long inputs) {
  return footprint_of({iterations, inputs});
}

inline std::uint32_t body_step_footprint(long targets) { return footprint_of({targets}); }

}  // namespace orrery::scenarios
