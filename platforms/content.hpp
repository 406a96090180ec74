#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "platforms/generate.hpp"
#include "platforms/platform.hpp"
#include "platforms/topology.hpp"
#include "platforms/xml_text.hpp"

// A platform's internals, shared by the files of this folder. Other code uses platform.hpp.

namespace orrery::platforms {

/// The identical nodes of one <cluster>, <cabinet>, <host> or <peer>.
struct NodeGroup {
  const Element* element = nullptr;
  /// The <prop>s that apply to it, its own and those of the zones around it, innermost last.
  std::vector<const Element*> props{};
  /// Its first node. `hosts` also includes the unused hosts that only round the topology up.
  Node node{};
  std::vector<std::string> hosts{};
  std::vector<int> radicals{};
  int nodes_in_use = 1;
  Topology topology{};

  bool is_cluster() const { return element->name == "cluster"; }
  std::string_view id() const { return element->value("id"); }
  std::string_view property(std::string_view id, std::string_view otherwise) const;
  /// The value of one of node_properties, or else its default. Empty if it is unknown.
  std::string quantity_property(std::string_view id) const;
  /// The preset that its gpu_model names, or unnamed_gpu.
  const GpuPreset& gpu() const;
  /// The index of the speed in use, among the speeds of its power states.
  std::size_t power_state() const;
  /// The value of a checked attribute; 0 if it is absent or empty.
  double quantity(std::string_view attribute) const;
  /// A cluster's oversubscription, which for a flat cluster comes from its backbone.
  std::optional<double> oversubscription() const;
};

/// Two nodes without a route between them.
struct RouteGap {
  /// The size of the smallest job that includes both nodes.
  long nodes = 0;
  std::size_t line = 0;
  std::string message{};
  /// Whether some node has no route to the first one, even by way of others.
  bool is_disconnected = false;
};

struct Platform::Content {
  std::string file_name;
  std::string xml;
  Element root;
  /// The groups point into `root`.
  std::vector<NodeGroup> groups;
  std::vector<Node> nodes;
  OtherJobs other_jobs;
  std::optional<RouteGap> route_gap;
  std::vector<std::string> warnings;
};

/// Checks that names are unique and declared, and that each route has valid ends.
void check_routing(const Platform::Content& content, Findings& findings);

/// Finds the gap that the smallest job would meet, and warns of it. The platform must have passed
/// check_routing. Throws InputError if it has no route at all.
std::optional<RouteGap> find_route_gap(const Platform::Content& content, Findings& findings);

/// Matches <route>, <zoneRoute>, and their legacy and bypass variants.
inline bool is_route(const Element& element) {
  return element.name.ends_with("route") || element.name.ends_with("Route");
}

/// Calls `visit` for the element and all inside it, in the order of the file.
void for_each_element(const Element& element, const std::function<void(const Element&)>& visit);

}  // namespace orrery::platforms
