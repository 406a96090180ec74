#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "platforms/generate.hpp"
#include "platforms/platform.hpp"
#include "platforms/topology.hpp"
#include "platforms/xml_text.hpp"

// What the files of this folder share about a platform. Others see platform.hpp.

namespace orrery::platforms {

/// The equal nodes of one <cluster>, <cabinet>, <host> or <peer>.
struct NodeGroup {
  const Element* element = nullptr;
  /// The <prop>s that apply to it, its own and those of the zones around it, innermost last.
  std::vector<const Element*> props{};
  /// Its first node. Its hosts are also those that only round the topology up.
  Node node{};
  std::vector<std::string> hosts{};
  std::vector<int> radicals{};
  int nodes_in_use = 1;
  Topology topology{};

  bool is_cluster() const { return element->name == "cluster"; }
  std::string_view id() const { return element->value("id"); }
  std::string_view property(std::string_view id, std::string_view otherwise) const;
  /// The same for one of node_properties, with what holds if it is not given. Empty if it is
  /// unknown.
  std::string quantity_property(std::string_view id) const;
  /// The preset that its gpu_model names, or unnamed_gpu.
  const GpuPreset& gpu() const;
  /// The position of the one in use among its speeds.
  std::size_t power_state() const;
  /// Of a checked attribute; 0 if it is absent or empty.
  double quantity(std::string_view attribute) const;
  /// Of a cluster; counts a flat one's backbone.
  std::optional<double> oversubscription() const;
};

/// Two nodes without a route between them.
struct RouteGap {
  /// The fewest nodes with which a job has both.
  long nodes = 0;
  std::size_t line = 0;
  std::string message{};
  /// Some node has no route to the first one, even by way of others.
  bool is_disconnected = false;
};

struct Platform::Content {
  std::string file_name;
  std::string xml;
  Element root;
  /// They point into `root`.
  std::vector<NodeGroup> groups;
  std::vector<Node> nodes;
  OtherJobs other_jobs;
  std::optional<RouteGap> route_gap;
  std::vector<std::string> warnings;
};

/// Checks that names are unique and known, and that each route joins what it can.
void check_routing(const Platform::Content& content, Findings& findings);

/// Of a platform that has passed those checks: the one that the smallest job meets, which gets a
/// warning. Throws InputError if the platform has no route at all.
std::optional<RouteGap> find_route_gap(const Platform::Content& content, Findings& findings);

/// <route>, <zoneRoute> and their older and bypassing kin.
inline bool is_route(const Element& element) {
  return element.name.ends_with("route") || element.name.ends_with("Route");
}

/// Calls `visit` for the element and all inside it, in the order of the file.
void for_each_element(const Element& element, const std::function<void(const Element&)>& visit);

}  // namespace orrery::platforms
