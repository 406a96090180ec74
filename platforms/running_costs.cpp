#include "platforms/running_costs.hpp"

#include <algorithm>

#include "platforms/cost_properties.hpp"
#include "platforms/equipment.hpp"

namespace orrery::platforms {

RunningCostTable::RunningCostTable(const Platform& platform) {
  constexpr double hours_a_year = 365.25 * 24;
  const Equipment equipment = equipment_of(platform);
  const double link_watts = link_watts_of(platform.content().root);
  const auto nodes = static_cast<double>(platform.nodes().size());
  for (const NodeGroup& group : platform.content().groups) {
    const auto amount = [&](std::string_view id) { return amount_of(group, id); };
    RunningCosts& costs = costs_.emplace_back(group.node, host_watts_of(group));
    const auto idle_watts = amount("gpu_idle_watts");
    const auto busy_watts = amount("gpu_busy_watts");
    if (idle_watts && busy_watts) costs.gpu_watts = GpuWatts{*idle_watts, *busy_watts};
    costs.network_watts =
        (equipment.switch_ports * amount("switch_port_watts").value_or(0) + link_watts) / nodes;
    costs.hour_price = amount("node_hour_price");
    const auto node_price = amount("node_price");
    const auto years = amount("lifetime_years");
    if (!costs.hour_price && node_price && years) {
      const double network_price =
          equipment.switch_ports * amount("switch_port_price").value_or(0) +
          equipment.cables * amount("cable_price").value_or(0);
      costs.hour_price = (*node_price + network_price / nodes) / (*years * hours_a_year);
    }
    costs.kwh_price = amount("kwh_price");
    ends_.push_back((ends_.empty() ? 0 : ends_.back()) + group.nodes_in_use);
  }
}

const RunningCosts& RunningCostTable::operator[](long position) const {
  return costs_.at(std::ranges::upper_bound(ends_, position) - ends_.begin());
}

}  // namespace orrery::platforms
