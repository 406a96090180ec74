#pragma once

#include <optional>
#include <string>

#include "platforms/platform.hpp"
#include "scenarios/run.hpp"

namespace orrery::model {

struct MemoryVerdict {
  /// Nothing where the run's need or a memory's size is unknown.
  std::optional<bool> fits;
  /// Empty unless it does not fit.
  std::string warning{};
};

/// Compares the least that a run's data takes with the memory that it would lie in.
MemoryVerdict judge_memory(const scenarios::Run& run, const platforms::Platform& platform);

}  // namespace orrery::model
