#include "platforms/equipment.hpp"

#include <algorithm>

#include "platforms/content.hpp"

namespace orrery::platforms {
namespace {

/// Counts cables as if each node had one card.
struct Counter {
  double nodes;

  Equipment operator()(const Flat&) const { return with_trunks(1, nodes, 0); }

  Equipment operator()(const FatTree& tree) const {
    const FatTree::Level& leaves = tree.levels.front();
    auto members = static_cast<double>(host_count(tree));
    double switches = 0;
    double trunks = 0;
    for (const FatTree::Level& level : tree.levels) {
      if (&level != &leaves) trunks += members * static_cast<double>(level.parents * level.cables);
      members *= static_cast<double>(level.parents) / static_cast<double>(level.children);
      switches += members;
    }
    return with_trunks(switches, nodes * static_cast<double>(leaves.parents * leaves.cables),
                       trunks);
  }

  Equipment operator()(const Dragonfly& fly) const {
    const auto all_pairs = [](long members, long width) {
      return static_cast<double>(members * (members - 1) * width) / 2;
    };
    const double in_a_group =
        static_cast<double>(fly.chassis) * all_pairs(fly.routers, fly.router_width) +
        static_cast<double>(fly.routers) * all_pairs(fly.chassis, fly.chassis_width);
    return with_trunks(
        static_cast<double>(fly.groups * fly.chassis * fly.routers), nodes,
        static_cast<double>(fly.groups) * in_a_group + all_pairs(fly.groups, fly.group_width));
  }

  Equipment operator()(const Torus& torus) const {
    const long rings = std::ranges::count_if(torus.sides, [](long side) { return side > 1; });
    return {.cables = static_cast<double>(host_count(torus) * rings)};
  }

  static Equipment with_trunks(double switches, double node_cables, double trunks) {
    return {switches, node_cables + 2 * trunks, node_cables + trunks};
  }
};

}  // namespace

Equipment equipment_of(const Platform& platform) {
  Equipment all;
  double listed_hosts = 0;
  for (const NodeGroup& group : platform.content().groups) {
    if (group.element->name == "host") {
      ++listed_hosts;
    } else if (group.element->name == "peer") {
      ++all.cables;
    } else {
      const Equipment own =
          std::visit(Counter{static_cast<double>(group.nodes_in_use)}, group.topology);
      all.switches += own.switches;
      all.switch_ports += own.switch_ports * group.node.cards;
      all.cables += own.cables * group.node.cards;
    }
  }
  double links = 0;
  for_each_element(platform.content().root, [&](const Element& element) {
    if (element.name == "link") ++links;
    if (element.name == "router" || element.name == "backbone") ++all.switches;
  });
  all.cables += links;
  // Each listed host is assumed to take one end of a link.
  if (all.switches > 0) all.switch_ports += std::max(2 * links - listed_hosts, 0.0);
  return all;
}

}  // namespace orrery::platforms
