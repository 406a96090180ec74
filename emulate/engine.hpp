#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "model/costs/cost_model.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::model::emulate {

/// These limits are low because each rank is a copy of a program in one process, with no folding.
inline constexpr long max_ranks = 1024;
inline constexpr long max_workers = 4096;

/// The limit on tasks plus their inputs: about ten minutes of emulation.
inline constexpr double max_events = 2e7;

struct Emulation {
  double seconds = 0;
  scenarios::Counts counts{};
};

/// Throws InputError for a run that cannot be emulated with the programs in the folder `programs`.
void check_emulable(const CostModel& model, const platforms::Platform& platform,
                    const scenarios::Run& run, const std::filesystem::path& programs);

/// Runs the real programs inside SimGrid, on devices that charge the model's costs. Without a
/// seed there is no noise.
std::vector<Emulation> emulate_all(const CostModel& model, const platforms::Platform& platform,
                                   std::span<const scenarios::Run> runs, std::optional<long> seed,
                                   const std::filesystem::path& programs);

}  // namespace orrery::model::emulate
