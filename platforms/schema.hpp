#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "platforms/quantity.hpp"
#include "platforms/xml_text.hpp"

namespace orrery::platforms {

inline constexpr int platform_format = 1;
inline constexpr int max_cores = 65536;
inline constexpr int max_gpus = 1024;

/// Among the speeds of a host's power states.
inline constexpr std::string_view host_is_off = "0f";

/// A quantity inside a node, given by a <prop> of the node or of a zone around it.
struct NodeProperty {
  std::string_view id;
  Dimension dimension;
  std::string_view default_value;
};

inline constexpr std::array<NodeProperty, 7> node_properties{{
    {"gpu_speed", Dimension::speed, "20Tf"},
    {"memory_bandwidth", Dimension::bandwidth, "10GBps"},
    {"memory_latency", Dimension::latency, "100ns"},
    {"host_to_gpu_bandwidth", Dimension::bandwidth, "25GBps"},
    {"host_to_gpu_latency", Dimension::latency, "1us"},
    {"gpu_to_gpu_bandwidth", Dimension::bandwidth, "50GBps"},
    {"gpu_to_gpu_latency", Dimension::latency, "1us"},
}};

/// Checks names, order and single values against SimGrid's DTD and Orrery's properties. What is
/// only spelt differently is corrected in the tree and in `mends`.
void check_schema(Element& root, Findings& findings, Edits& mends);

/// What the attribute measures, if it is a quantity or a list of them.
std::optional<Dimension> dimension_of(const Element& element, std::string_view attribute);

}  // namespace orrery::platforms
