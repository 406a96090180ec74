#pragma once

#include <cmath>
#include <cstdint>

#include "scenarios/forms/call.hpp"
#include "support/random.hpp"

// StarPU's performance model stores task times under this name and a footprint. The real program
// learns those times; an emulation writes them in advance.

namespace orrery::scenarios {

inline constexpr const char* task_model = "orrery_task";

/// `inputs` includes the parts that the task gathers.
inline std::uint32_t footprint_of(const Call& call, long inputs) {
  std::uint64_t hash = hashed({call.function, inputs});
  for (const Work& work : call.work()) {
    hash = hashed({static_cast<long>(hash), work.kernel, std::lround(work.units), work.items});
  }
  return static_cast<std::uint32_t>(hash);
}

}  // namespace orrery::scenarios
