#include "platforms/topology.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "platforms/platform.hpp"
#include "platforms/quantity.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::platforms {
namespace {

// In the order of Topology's alternatives.
constexpr std::array<std::string_view, 4> names{"flat", "fat-tree", "dragonfly", "torus"};
constexpr std::array<std::string_view, 4> kinds{"FLAT", "FAT_TREE", "DRAGONFLY", "TORUS"};

/// The ports of a current InfiniBand or Ethernet switch.
constexpr long switch_ports = 64;

/// A group of a Cray XC.
constexpr Dragonfly xc_group{.chassis = 6, .routers = 16, .nodes_per_router = 4};

/// SimGrid wires a fat tree by comparing every node with every leaf switch.
constexpr long quick_wiring_pairs = 4'500'000;

constexpr double max_links = 2e6;
constexpr int max_dimensions = 16;

long divided_up(long items, long each) { return (items + each - 1) / each; }
long at_least_one(double count) { return std::max(1L, std::lround(count)); }

/// The number of pairs with one member in each half of `count` things.
double pairs_across(long count) {
  const long half = count / 2;
  return static_cast<double>(half * (count - half));
}

std::vector<long> counts_in(std::string_view list) {
  std::vector<long> counts;
  for (const std::string& count : split(list, ',')) {
    counts.push_back(parse_count(count, 1, 16 * max_nodes));
  }
  return counts;
}

void check_size(double links) {
  if (links <= max_links) return;
  throw InputError(
      fmt::format("that is more than the limit of {:.0f} links; use fewer, wider "
                  "switches",
                  max_links));
}

FatTree parse_fat_tree(std::span<const std::vector<long>> lists) {
  if (lists.size() != 4 || lists[0].size() != 1 || lists[0][0] > max_dimensions ||
      std::ranges::any_of(lists.subspan(1),
                          [&](const auto& list) { return std::ssize(list) != lists[0][0]; })) {
    throw InputError(
        "a fat tree needs LEVELS;CHILDREN;PARENTS;CABLES with one number a level in "
        "each list; write it like \"2;8,4;1,8;1,1\"");
  }
  FatTree tree;
  double members = 1;
  for (long level = 0; level < lists[0][0]; ++level) {
    tree.levels.push_back({lists[1][level], lists[2][level], lists[3][level]});
    members *= static_cast<double>(lists[1][level]);
  }
  for (const auto& [children, parents, cables] : tree.levels) {
    check_size(members * static_cast<double>(parents * cables));
    members *= static_cast<double>(parents) / static_cast<double>(children);
  }
  return tree;
}

Dragonfly parse_dragonfly(std::span<const std::vector<long>> lists) {
  if (lists.size() != 4 || lists[0].size() != 2 || lists[1].size() != 2 || lists[2].size() != 2 ||
      lists[3].size() != 1) {
    throw InputError(
        "a dragonfly needs GROUPS,WIDTH;CHASSIS,WIDTH;ROUTERS,WIDTH;NODES; write it "
        "like \"3,4;4,3;5,1;2\"");
  }
  const Dragonfly fly{lists[0][0], lists[0][1], lists[1][0], lists[1][1],
                      lists[2][0], lists[2][1], lists[3][0]};
  if (fly.groups > fly.routers) {
    throw InputError(
        fmt::format("SimGrid crashes on more groups ({}) than routers a chassis ({}); "
                    "use fewer, larger groups",
                    fly.groups, fly.routers));
  }
  check_size(static_cast<double>(fly.groups * fly.chassis * fly.routers) *
             static_cast<double>(2 * fly.nodes_per_router + fly.routers + fly.chassis) / 2);
  return fly;
}

Torus parse_torus(std::span<const std::vector<long>> lists) {
  if (lists.size() != 1 || lists[0].size() > max_dimensions) {
    throw InputError("a torus needs the length of each side; write it like \"4,4,2\"");
  }
  if (std::ranges::count(lists[0], 1) > 1) {
    throw InputError("SimGrid aborts on more than one side of length 1; leave those sides out");
  }
  auto links = static_cast<double>(lists[0].size());
  for (const long side : lists[0]) links *= static_cast<double>(side);
  check_size(links);
  return {lists[0]};
}

long hosts_below_top(const FatTree& tree) { return host_count(tree) / tree.levels.back().children; }

FatTree resized_tree(FatTree tree, long nodes) {
  auto& levels = tree.levels;
  // Drop a top level that is neither needed nor narrower than the one below.
  while (levels.size() > 2 && levels.back().parents >= levels[levels.size() - 2].children &&
         nodes <= hosts_below_top(tree) / levels[levels.size() - 2].children * switch_ports) {
    levels.pop_back();
  }
  for (;;) {
    while (levels.size() > 1 && levels[0].children < switch_ports &&
           nodes * nodes / levels[0].children > quick_wiring_pairs) {
      levels[0].children *= 2;
      levels[1].parents *= 2;
    }
    const long most = std::max(switch_ports, levels.back().children);
    levels.back().children = divided_up(nodes, hosts_below_top(tree));
    if (levels.back().children <= most) return tree;
    levels.back().children = switch_ports / 2;
    levels.push_back({.children = 1, .parents = switch_ports / 2 * levels.back().cables});
  }
}

long group_nodes(const Dragonfly& fly) { return fly.chassis * fly.routers * fly.nodes_per_router; }

/// Widths with which the groups have full bisection, and no link inside one is a bottleneck. All
/// traffic between two groups passes one router, in the first chassis, of each.
Dragonfly at_full_width(Dragonfly fly) {
  const long groups = std::max(2L, fly.groups);
  const long smaller_half = groups / 2;
  fly.group_width = static_cast<long>(
      std::ceil(static_cast<double>(smaller_half * group_nodes(fly)) / pairs_across(groups)));
  fly.chassis_width = fly.nodes_per_router * (fly.groups > 1 ? fly.routers : 1);
  fly.router_width = fly.nodes_per_router * (fly.groups > 1 ? fly.chassis : 1);
  return fly;
}

Dragonfly resized_dragonfly(const Dragonfly& old, long nodes) {
  Dragonfly fly = old;
  // Only the outermost level in use is taken to have room for more.
  if (old.groups == 1) fly.chassis = std::max(old.chassis, xc_group.chassis);
  if (old.groups == 1 && old.chassis == 1) fly.routers = std::max(old.routers, xc_group.routers);
  fly.chassis = std::min(fly.chassis, divided_up(nodes, fly.routers * fly.nodes_per_router));
  while ((fly.groups = divided_up(nodes, group_nodes(fly))) > fly.routers) {
    if (fly.routers < xc_group.routers) {
      ++fly.routers;
    } else if (fly.chassis < xc_group.routers) {
      ++fly.chassis;
    } else {
      ++fly.nodes_per_router;
    }
  }
  const Dragonfly old_full = at_full_width(old);
  const Dragonfly full = at_full_width(fly);
  for (const auto width : {&Dragonfly::chassis_width, &Dragonfly::router_width}) {
    fly.*width = divided_up(old.*width * full.*width, old_full.*width);
  }
  return std::get<Dragonfly>(oversubscribed(fly, *oversubscription_of(old)));
}

Torus resized_torus(std::size_t dimensions, long nodes) {
  Torus torus{std::vector<long>(dimensions, 2)};
  // Doubling wastes nothing on the powers of two that most jobs use.
  while (host_count(torus) < nodes) *std::ranges::min_element(torus.sides) *= 2;
  long& longest = torus.sides.front();
  longest = divided_up(nodes, host_count(torus) / longest);
  return torus;
}

}  // namespace

Topology parse_topology(std::string_view kind, std::string_view parameters, long hosts) {
  if (kind == "FLAT") {
    if (trimmed(parameters).empty()) return Flat{hosts};
    throw InputError(
        "SimGrid ignores it on a flat cluster; add topology=\"FAT_TREE\", "
        "\"DRAGONFLY\" or \"TORUS\", or remove it");
  }
  std::vector<std::vector<long>> lists;
  if (!parameters.empty()) {
    for (const std::string& list : split(parameters, ';')) lists.push_back(counts_in(list));
  }
  Topology topology = kind == "FAT_TREE"    ? Topology(parse_fat_tree(lists))
                      : kind == "DRAGONFLY" ? Topology(parse_dragonfly(lists))
                                            : Topology(parse_torus(lists));
  if (const long places = host_count(topology); places != hosts) {
    throw InputError(fmt::format(
        "this {} has {} nodes but the radical names {}, and SimGrid would {}; make the radical "
        "name {}, then use `orrery platform set FILE nodes={}`",
        name_of(topology), places, hosts, places < hosts ? "drop the rest" : "abort", places,
        hosts));
  }
  return topology;
}

Topology standard_topology(std::string_view name, long nodes) {
  const auto is = [&](std::string_view known) {
    return normalized_name(name) == normalized_name(known);
  };
  if (is("flat")) return Flat{nodes};
  if (is("torus")) return resized_torus(3, nodes);
  if (is("dragonfly")) return resized_dragonfly(at_full_width(xc_group), nodes);
  if (is("fat-tree") || is("fattree")) {
    return resized_tree({{{.children = switch_ports / 2}, {.parents = switch_ports / 2}}}, nodes);
  }
  throw InputError(fmt::format("there is no such topology; {}", suggestion(name, names)));
}

std::string_view name_of(const Topology& topology) { return names[topology.index()]; }
std::string_view kind_attribute(const Topology& topology) { return kinds[topology.index()]; }

std::string parameters_attribute(const Topology& topology) {
  if (const auto* tree = std::get_if<FatTree>(&topology)) {
    std::string text = std::to_string(tree->levels.size());
    using Level = FatTree::Level;
    for (const auto list : {&Level::children, &Level::parents, &Level::cables}) {
      char separator = ';';
      for (const Level& level : tree->levels) {
        text += fmt::format("{}{}", std::exchange(separator, ','), level.*list);
      }
    }
    return text;
  }
  if (const auto* fly = std::get_if<Dragonfly>(&topology)) {
    return fmt::format("{},{};{},{};{},{};{}", fly->groups, fly->group_width, fly->chassis,
                       fly->chassis_width, fly->routers, fly->router_width, fly->nodes_per_router);
  }
  const auto* torus = std::get_if<Torus>(&topology);
  return torus != nullptr ? fmt::format("{}", fmt::join(torus->sides, ",")) : "";
}

long host_count(const Topology& topology) {
  if (const auto* flat = std::get_if<Flat>(&topology)) return flat->hosts;
  if (const auto* fly = std::get_if<Dragonfly>(&topology)) return fly->groups * group_nodes(*fly);
  long hosts = 1;
  if (const auto* tree = std::get_if<FatTree>(&topology)) {
    for (const FatTree::Level& level : tree->levels) hosts *= level.children;
  } else {
    for (const long side : std::get<Torus>(topology).sides) hosts *= side;
  }
  return hosts;
}

Topology resized(const Topology& topology, long nodes) {
  if (nodes == host_count(topology)) return topology;
  if (const auto* tree = std::get_if<FatTree>(&topology)) return resized_tree(*tree, nodes);
  if (const auto* fly = std::get_if<Dragonfly>(&topology)) return resized_dragonfly(*fly, nodes);
  if (const auto* torus = std::get_if<Torus>(&topology)) {
    return resized_torus(torus->sides.size(), nodes);
  }
  return Flat{nodes};
}

std::optional<double> oversubscription_of(const Topology& topology) {
  if (std::holds_alternative<Torus>(topology)) return std::nullopt;
  if (const auto* fly = std::get_if<Dragonfly>(&topology)) {
    // With one group, a width of 1 is only a placeholder, since SimGrid needs a number.
    if (fly->groups == 1 && fly->group_width == 1) return 1;
    return static_cast<double>(at_full_width(*fly).group_width) /
           static_cast<double>(fly->group_width);
  }
  double worst = 1;
  if (const auto* tree = std::get_if<FatTree>(&topology)) {
    double ratio = 1;
    for (std::size_t level = 1; level < tree->levels.size(); ++level) {
      const FatTree::Level& below = tree->levels[level - 1];
      const FatTree::Level& above = tree->levels[level];
      ratio *= static_cast<double>(below.children * below.cables) /
               static_cast<double>(above.parents * above.cables);
      worst = std::max(worst, ratio);
    }
  }
  return worst;
}

Topology oversubscribed(Topology topology, double ratio) {
  if (auto* fly = std::get_if<Dragonfly>(&topology)) {
    fly->group_width = at_least_one(static_cast<double>(at_full_width(*fly).group_width) / ratio);
    return topology;
  }
  // As in real trees, the leaf switches taper and the levels above them do not.
  auto& levels = std::get<FatTree>(topology).levels;
  if (levels.size() == 1) levels.emplace_back();
  for (std::size_t level = 1; level < levels.size(); ++level) {
    const auto ports = static_cast<double>(levels[level - 1].children * levels[level - 1].cables);
    levels[level].parents = at_least_one(level == 1 ? ports / ratio : ports);
    levels[level].cables = 1;
  }
  return topology;
}

double bisection_links(const Topology& topology, long nodes) {
  const long half = nodes / 2;
  auto links = static_cast<double>(half);
  const auto narrow_to = [&](double cut) { links = std::min(links, cut); };
  if (const auto* tree = std::get_if<FatTree>(&topology)) {
    links *= static_cast<double>(tree->levels[0].parents * tree->levels[0].cables);
    long subtree_hosts = 1;
    double subtree_switches = 1;
    for (const auto& [children, parents, cables] : tree->levels) {
      subtree_switches *= static_cast<double>(parents);
      const long subtrees_in_half = divided_up(half, subtree_hosts);
      if (nodes > subtree_hosts) {
        narrow_to(static_cast<double>(subtrees_in_half * cables) * subtree_switches);
      }
      subtree_hosts *= children;
    }
  } else if (const auto* fly = std::get_if<Dragonfly>(&topology)) {
    const long routers = divided_up(nodes, fly->nodes_per_router);
    const long chassis = divided_up(routers, fly->routers);
    const long groups = divided_up(chassis, fly->chassis);
    if (groups > 1) {
      narrow_to(pairs_across(groups) * static_cast<double>(fly->group_width));
    } else if (chassis > 1) {
      narrow_to(pairs_across(chassis) * static_cast<double>(fly->routers * fly->chassis_width));
    } else if (routers > 1) {
      narrow_to(pairs_across(routers) * static_cast<double>(fly->router_width));
    }
  } else if (const auto* torus = std::get_if<Torus>(&topology); torus != nullptr && half > 0) {
    const long rings = host_count(topology) / std::ranges::max(torus->sides);
    links = 2 * static_cast<double>(rings);
  }
  return links;
}

}  // namespace orrery::platforms
