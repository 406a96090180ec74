#include "platforms/large_trees.hpp"

#include <fmt/format.h>

#include "platforms/cluster_routes.hpp"
#include "platforms/content.hpp"

namespace orrery::platforms {

bool is_large_tree(const Platform& platform) {
  const Platform::Content& content = platform.content();
  bool has_own_routes = false;
  for_each_element(content.root, [&](const Element& each) { has_own_routes |= is_route(each); });
  return content.groups.size() == 1 && !has_own_routes &&
         std::holds_alternative<FatTree>(content.groups.front().topology) &&
         std::ssize(content.nodes) > most_wired_nodes;
}

std::optional<Platform> large_tree_to_route(const Platform& platform) {
  if (!is_large_tree(platform)) return std::nullopt;
  if (ClusterRoutes::of(platform)) return platform;
  const NodeGroup& cluster = platform.content().groups.front();
  FatTree tree = std::get<FatTree>(cluster.topology);
  for (FatTree::Level& level : tree.levels) level.cables = 1;
  Edits edits(platform.xml());
  edits.set(*cluster.element, "topo_parameters", parameters_attribute(tree));
  const Platform single = Platform::parse(edits.result(), platform.file_name());
  return ClusterRoutes::of(single) ? std::optional(single) : std::nullopt;
}

std::vector<std::string> links_by_level(const std::string& from_host, const std::string& to_host,
                                        long links) {
  const auto place = [](long level, const std::string& host) {
    return level == 0 ? host : fmt::format("level {}", level);
  };
  std::vector<std::string> names;
  for (long level = 1; level <= links / 2; ++level)
    names.push_back(fmt::format("{} up to level {}", place(level - 1, from_host), level));
  for (long level = links / 2; level > 0; --level)
    names.push_back(fmt::format("level {} down to {}", level, place(level - 1, to_host)));
  return names;
}

}  // namespace orrery::platforms
