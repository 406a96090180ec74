#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "platforms/content.hpp"
#include "platforms/description.hpp"
#include "support/wording.hpp"

namespace orrery::platforms {
namespace {

constexpr long most_equal_parts = 3;
constexpr std::size_t most_listed_parts = 24;

struct Branch {
  std::string label;
  std::vector<Branch> branches{};
};

/// One level of a cluster's hierarchy, of which each part holds `hosts` hosts.
struct Tier {
  std::string name;
  long hosts;
  std::string wiring;
};

std::string hosts_label(const NodeGroup& group, long first, long end) {
  std::string parts = counted(group.node.cores, "core");
  if (group.node.gpus > 0) parts += " and " + counted(group.node.gpus, "GPU");
  if (end - first == 1) return fmt::format("{}: {}", group.hosts[first], parts);
  return fmt::format("{} to {}: {} nodes of {}", group.hosts[first], group.hosts[end - 1],
                     end - first, parts);
}

/// From the outermost inwards.
std::vector<Tier> tiers_of(const Topology& topology) {
  std::vector<Tier> tiers;
  if (const auto* tree = std::get_if<FatTree>(&topology)) {
    long hosts = 1;
    long switches = 1;
    for (const FatTree::Level& level : tree->levels) {
      if (!tiers.empty()) {
        tiers.back().wiring +=
            fmt::format(", {} up from each", counted(level.parents * level.cables, "link"));
      }
      hosts *= level.children;
      switches *= level.parents;
      const bool is_top = &level == &tree->levels.back();
      tiers.push_back({tiers.empty() ? "leaf"
                       : is_top      ? "spine"
                                     : "pod",
                       hosts, fmt::format("{} switch{}", switches, switches == 1 ? "" : "es")});
    }
    std::ranges::reverse(tiers);
  } else if (const auto* fly = std::get_if<Dragonfly>(&topology)) {
    const auto add = [&](const char* name, long hosts, long count, long width) {
      tiers.push_back(
          {name, hosts,
           count == 1 ? "alone" : fmt::format("{} links to each of {} others", width, count - 1)});
    };
    const long chassis_hosts = fly->routers * fly->nodes_per_router;
    add("group", fly->chassis * chassis_hosts, fly->groups, fly->group_width);
    add("chassis", chassis_hosts, fly->chassis, fly->chassis_width);
    add("router", fly->nodes_per_router, fly->routers, fly->router_width);
  } else if (const auto* torus = std::get_if<Torus>(&topology)) {
    tiers.push_back({"ring", torus->sides.front(),
                     fmt::format("in a torus of {}", fmt::join(torus->sides, " x "))});
  }
  return tiers;
}

void add_tiers(Branch& parent, const NodeGroup& group, std::span<const Tier> tiers, long first,
               long end) {
  if (tiers.empty()) return parent.branches.push_back({hosts_label(group, first, end)});
  const Tier& tier = tiers.front();
  const long parts = (end - first + tier.hosts - 1) / tier.hosts;
  for (long part = 0; part < parts; ++part) {
    if (parts > most_equal_parts && part == 1) {
      parent.branches.push_back({fmt::format("... {} more", parts - 2)});
      part = parts - 1;
    }
    const long start = first + part * tier.hosts;
    Branch& branch = parent.branches.emplace_back(
        Branch{fmt::format("{} {}: {}", tier.name, start / tier.hosts, tier.wiring)});
    add_tiers(branch, group, tiers.subspan(1), start, std::min(end, start + tier.hosts));
  }
}

Branch branch_of(const NodeGroup& group) {
  const Element& element = *group.element;
  if (group.radicals.empty()) return {hosts_label(group, 0, 1)};
  Branch branch{fmt::format("{} {}: {}, links of {} and {}", element.name, group.id(),
                            name_of(group.topology), element.value("bw"), element.value("lat"))};
  if (group.quantity("bb_bw") > 0) {
    branch.label += fmt::format(", backbone of {}", element.value("bb_bw"));
  }
  add_tiers(branch, group, tiers_of(group.topology), 0, group.nodes_in_use);
  return branch;
}

void add_branches(Branch& parent, const Element& zone,
                  const std::map<const Element*, const NodeGroup*>& groups) {
  for (const Element& child : zone.children) {
    if (groups.contains(&child)) {
      parent.branches.push_back(branch_of(*groups.at(&child)));
    } else if (child.is_zone()) {
      Branch branch{fmt::format("zone {}: {} routing", child.value("id"), child.value("routing"))};
      add_branches(branch, child, groups);
      parent.branches.push_back(std::move(branch));
    } else if (is_route(child)) {
      std::string label(child.value("src"));
      for (const Element& use : child.children) label += fmt::format(" ─[{}]─", use.value("id"));
      parent.branches.push_back({fmt::format("{} {}", label, child.value("dst"))});
    }
  }
  if (const std::size_t count = parent.branches.size(); count > most_listed_parts) {
    parent.branches.resize(most_listed_parts);
    parent.branches.push_back({fmt::format("... {} more", count - most_listed_parts)});
  }
}

void draw(const Branch& branch, const std::string& indent, std::string& text) {
  text += branch.label + '\n';
  for (const Branch& inner : branch.branches) {
    const bool is_last = &inner == &branch.branches.back();
    text += indent + (is_last ? "└─ " : "├─ ");
    draw(inner, indent + (is_last ? "   " : "│  "), text);
  }
}

}  // namespace

std::string drawing_of(const Platform& platform) {
  std::map<const Element*, const NodeGroup*> groups;
  for (const NodeGroup& group : platform.content().groups) groups[group.element] = &group;
  Branch top;
  add_branches(top, platform.content().root, groups);
  std::string text;
  draw(top.branches.front(), "", text);
  return text;
}

}  // namespace orrery::platforms
