#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platforms/content.hpp"
#include "platforms/running_costs.hpp"

// The <prop>s for power and prices.

namespace orrery::platforms {

/// The properties whose value is a single number.
inline constexpr std::array<std::string_view, 9> amount_properties{
    "gpu_idle_watts",    "gpu_busy_watts", "switch_port_watts", "node_hour_price", "node_price",
    "switch_port_price", "cable_price",    "lifetime_years",    "kwh_price"};

/// SimGrid's own property: IDLE:BUSY or IDLE:EPSILON:BUSY for each power state, comma-separated.
inline constexpr std::string_view host_watts_property = "wattage_per_state";

/// The settings that change that property.
inline constexpr std::array<std::string_view, 2> host_watts_keys{"idle_watts", "busy_watts"};

/// Parses the value of the property or setting `id`. Watts may be in W or kW. Throws InputError.
double parse_amount(std::string_view id, std::string_view typed);

/// The gpu_idle_watts or gpu_busy_watts that follow from a preset's power limit.
double assumed_watts(const GpuPreset& preset, std::string_view id);

/// The stated amount, or else the one from the GPU's preset. Empty if there is none.
std::optional<double> amount_of(const NodeGroup& group, std::string_view id);

/// The host's power in the group's power state.
std::optional<HostWatts> host_watts_of(const NodeGroup& group);

/// The group's host_watts_property, with one of host_watts_keys changed in its power state alone.
std::string with_host_watts(const NodeGroup& group, std::string_view key, double watts);

/// The sum of the idle watts in SimGrid's wattage_range, over all <link>s that have one.
double link_watts_of(const Element& root);

/// Refuses what is unreadable, and warns of what needs another property to take effect.
void check_cost_properties(const Platform::Content& content, Findings& findings);

}  // namespace orrery::platforms
