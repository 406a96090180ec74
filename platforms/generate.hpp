#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "platforms/platform.hpp"

namespace orrery::platforms {

/// A GPU as its maker's data sheet gives it: vector peaks, and one direction of each link. AMD's
/// peaks are all without packed instructions, so that they compare with each other. What a kernel
/// reaches of that is for `fit` to find.
struct GpuPreset {
  std::string_view name;
  std::string_view speed;
  std::string_view host_bandwidth;
  std::string_view peer_bandwidth;
  /// These four follow from the property gpu_model, unless the platform states them.
  std::string_view speed_fp64;
  std::string_view memory;
  std::string_view memory_bandwidth;
  std::string_view cache;
  /// Where the figures are from.
  std::string_view source;
  /// The most that the board may draw, from which its idle and busy watts are assumed. 0 if
  /// unknown.
  double limit_watts = 0;
};

/// What is assumed of a GPU without a preset. The size of its memory is unknown.
inline constexpr GpuPreset unnamed_gpu{"", "20Tf", "", "", "10Tf", "", "1.5TBps", "16MiB", ""};

std::span<const GpuPreset> gpu_presets();

/// Throws InputError with a suggestion.
const GpuPreset& gpu_preset(std::string_view name);

/// A commented cluster with these of Platform::keys() set. By default it is one node of one core
/// on a flat network of 100 Gbit/s and 1 µs a link.
Platform new_platform(const std::map<std::string, std::string>& settings);

}  // namespace orrery::platforms
