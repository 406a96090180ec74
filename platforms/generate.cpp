#include "platforms/generate.hpp"

#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "platforms/loadable.hpp"
#include "platforms/schema.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::platforms {
namespace {

constexpr std::array<GpuPreset, 11> presets{{
    {"mi210", "22.6Tf", "32GBps", "50GBps", "22.6Tf", "64GiB", "1.6TBps", "8MiB",
     "AMD's figures for the Instinct MI210", 300},
    // One of the two dies, which is what software sees as a GPU.
    {"mi250x", "23.9Tf", "36GBps", "50GBps", "23.9Tf", "64GiB", "1.6TBps", "8MiB",
     "half of AMD's figures for the Instinct MI250X", 280},
    // It shares the host's memory, so its host link is assumed to have the peer bandwidth.
    {"mi300a", "61.3Tf", "128GBps", "128GBps", "61.3Tf", "128GiB", "5.3TBps", "256MiB",
     "AMD's figures for the Instinct MI300A; speeds and bandwidths are unchecked", 550},
    {"mi300x", "81.7Tf", "64GBps", "64GBps", "81.7Tf", "192GiB", "5.3TBps", "256MiB",
     "AMD's figures for the Instinct MI300X; gpu_speed is half of the packed peak", 750},
    {"p100", "9.3Tf", "16GBps", "16GBps", "4.7Tf", "16GiB", "732GBps", "4MiB",
     "NVIDIA's figures for the Tesla P100 PCIe with 16 GB; all are unchecked", 250},
    {"v100", "15.7Tf", "16GBps", "150GBps", "7.8Tf", "16GiB", "900GBps", "6MiB",
     "NVIDIA's figures for the V100 SXM2 with 16 GB; speeds and links are unchecked", 300},
    {"a100", "19.5Tf", "32GBps", "300GBps", "9.7Tf", "40GiB", "1.555TBps", "40MiB",
     "NVIDIA's figures for the A100 SXM with 40 GB", 400},
    {"l4", "30.3Tf", "32GBps", "32GBps", "0.47Tf", "24GiB", "300GBps", "48MiB",
     "NVIDIA's figures for the L4; gpu_speed_fp64 is 1/64 of gpu_speed, which is unchecked", 72},
    {"l40s", "91.6Tf", "32GBps", "32GBps", "1.43Tf", "48GiB", "864GBps", "96MiB",
     "NVIDIA's figures for the L40S", 350},
    {"h100", "67Tf", "64GBps", "450GBps", "34Tf", "80GiB", "3.35TBps", "50MiB",
     "NVIDIA's figures for the H100 SXM", 700},
    {"h200", "67Tf", "64GBps", "450GBps", "34Tf", "141GiB", "4.8TBps", "50MiB",
     "NVIDIA's figures for the H200 SXM", 700},
}};

constexpr std::string_view cluster_template = R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <!-- speed is that of one core, and bw and lat those of one link. Gbps is bits, GBps is bytes.
       Edit any value and run `orrery platform check`; to change the number of nodes or the
       topology, use `orrery platform set`, which keeps the attributes consistent. -->
  <cluster id="cluster" prefix="node-" suffix="" radical="0" core="1" speed="50Gf"
           bw="100Gbps" lat="1us" topology="FLAT">
    <prop id="orrery_format" value="{}"/>
    <!-- Inside a node. memory is the path between two ranks. -->
    <prop id="gpus" value="0"/>
{}  </cluster>
</platform>
)";

}  // namespace

std::span<const GpuPreset> gpu_presets() { return presets; }

const GpuPreset& gpu_preset(std::string_view name) {
  std::vector<std::string_view> names;
  for (const GpuPreset& preset : presets) {
    if (preset.name == normalized_name(name)) return preset;
    names.push_back(preset.name);
  }
  throw InputError(fmt::format("there is no preset for that GPU; set gpu_speed, or use one of {}",
                               fmt::join(names, ", ")));
}

Platform new_platform(const std::map<std::string, std::string>& settings) {
  std::string props;
  for (const NodeProperty& property : node_properties) {
    if (property.default_value.empty()) continue;
    props +=
        fmt::format("    <prop id=\"{}\" value=\"{}\"/>\n", property.id, property.default_value);
  }
  Platform platform =
      Platform::parse(fmt::format(cluster_template, platform_format, props), "new platform");
  // A preset must not undo a setting, and the shape depends on all the others.
  const auto stage = [](const std::string& key) {
    return key == "gpu_model" || key == "cards" ? 0
           : key == "nodes"                     ? 2
           : key == "topology"                  ? 3
           : key == "oversubscription"          ? 4
                                                : 1;
  };
  std::multimap<int, std::pair<std::string, std::string>> in_order;
  for (const auto& setting : settings) in_order.emplace(stage(setting.first), setting);
  for (const auto& [rank, setting] : in_order)
    platform = platform.with(setting.first, setting.second);
  return Platform::parse(loadable_xml(platform), platform.file_name());
}

}  // namespace orrery::platforms
