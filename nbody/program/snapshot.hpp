#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "nbody/bodies.hpp"

namespace orrery::nbody {

inline constexpr long snapshot_format = 1;
inline constexpr long most_snapshot_bodies = 10'000'000;
inline constexpr std::size_t most_snapshot_bytes = std::size_t{2} << 30;

/// All that a run needs to resume. Velocities and positions are for the same time.
struct Snapshot {
  bool single_precision = false;
  double softening = 0.05;
  double time_step = 0.01;
  long step = 0;
  double time = 0;
  /// The reference for the energy drift; the first run sets it.
  std::optional<double> initial_energy{};
  Bodies<double> bodies{};

  bool operator==(const Snapshot&) const = default;
};

/// Sets precision, softening, time_step, step, time or initial_energy. Throws InputError.
void apply_setting(Snapshot& snapshot, const std::string& key, std::string_view text);

/// Comment lines of settings, then a CSV table, with enough digits to give back the same bits.
std::string snapshot_text(const Snapshot& snapshot);

/// Both throw InputError with file, line, cause and remedy.
Snapshot parse_snapshot(std::string_view text, const std::string& file_name);
Snapshot read_snapshot(const std::filesystem::path& path);

}  // namespace orrery::nbody
