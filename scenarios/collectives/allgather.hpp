#pragma once

#include "scenarios/forms/steps.hpp"
#include "scenarios/run.hpp"

namespace orrery::scenarios {

enum class AllgatherAlgorithm : std::uint8_t { doubling, ring, direct };

/// The algorithm that an MPI library is assumed to choose. `bytes` is the total over all ranks.
inline AllgatherAlgorithm allgather_algorithm(Mode mode, long ranks, long bytes) {
  constexpr long short_part_bytes = 2048;
  if (bytes < short_part_bytes * ranks) return AllgatherAlgorithm::doubling;
  return mode == Mode::blocking ? AllgatherAlgorithm::ring : AllgatherAlgorithm::direct;
}

/// Doubling has too few rounds to fold.
inline Rounds allgather_rounds(Mode mode, long ranks, long bytes) {
  const AllgatherAlgorithm algorithm = allgather_algorithm(mode, ranks, bytes);
  if (algorithm == AllgatherAlgorithm::doubling) return {};
  return {ranks - 1, algorithm == AllgatherAlgorithm::ring};
}

}  // namespace orrery::scenarios
