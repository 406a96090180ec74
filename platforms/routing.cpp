#include <algorithm>
#include <memory_resource>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "platforms/content.hpp"
#include "platforms/schema.hpp"
#include "support/text.hpp"

namespace orrery::platforms {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

/// Names that must be unique, each with the element that declares it.
using Declarations = std::pmr::unordered_map<std::pmr::string, const Element*>;

bool is_split_duplex(const Element& link) {
  return link.value("sharing_policy").ends_with("DUPLEX");
}

class RoutingChecker {
 public:
  RoutingChecker(const Platform::Content& content, Findings& findings)
      : content_(content), findings_(findings) {}

  void check() {
    const Element& root = content_.root;
    if (content_.groups.empty()) {
      findings_.problem(root.line,
                        "the platform has no nodes; add a <cluster>, or start from "
                        "`orrery platform new`");
    }
    places_.reserve(content_.nodes.size());
    for (const NodeGroup& group : content_.groups) declare_hosts(group);
    declare(root);
    bool has_top = false;
    for (const Element& child : root.children) {
      if (child.name == "config" || child.name.empty() || is_trace(child)) continue;
      if (std::exchange(has_top, true)) {
        findings_.problem(child.line,
                          "SimGrid takes one zone or cluster at the top; put them in "
                          "a <zone> and join them with a <zoneRoute>");
      } else if (child.name == "cabinet" || child.name == "peer") {
        findings_.problem(child.line, fmt::format("<{}> needs a zone; put it in one", child.name));
      }
    }
    for_each_element(root, [&](const Element& element) {
      if (element.is_zone()) check_zone(element);
    });
  }

 private:
  bool declare(Declarations& names, std::string_view name, const Element& element) {
    if (name.empty()) return true;
    const auto [first, is_new] = names.emplace(name, &element);
    if (!is_new) {
      findings_.problem(element.line,
                        fmt::format("the name '{}' is already taken on line {}; rename or remove "
                                    "one of them",
                                    name, first->second->line));
    }
    return is_new;
  }

  void declare_hosts(const NodeGroup& group) {
    const Element& element = *group.element;
    for (const std::string& host : group.hosts) {
      if (!declare(places_, host, element)) break;
    }
    if (!group.is_cluster()) return;
    const std::string_view router = element.value("router_id");
    if (element.value("topology", "FLAT") == "FLAT") {
      declare(places_,
              !router.empty() ? std::string(router)
                              : fmt::format("{}{}_router{}", element.value("prefix"), group.id(),
                                            element.value("suffix")),
              element);
    }
  }

  /// Declares the names in an element, recursively. Returns whether it has nodes.
  bool declare(const Element& element) {
    const std::string_view name = element.name;
    if (element.is_zone() || name == "cluster" || name == "router") {
      declare(places_, element.value("id"), element);
    } else if (name == "link" || name == "backbone") {
      declare(links_, element.value("id"), element);
    }
    bool has_nodes = name == "host" || name == "cluster" || name == "cabinet" || name == "peer";
    for (const Element& child : element.children) {
      parents_[&child] = &element;
      has_nodes |= declare(child);
    }
    if (has_nodes) with_nodes_.insert(&element);
    return has_nodes;
  }

  const Element* declared(const Declarations& names, const Element& user,
                          std::string_view attribute, std::string_view what) {
    const std::pmr::string name(user.value(attribute));
    if (const auto found = names.find(name); found != names.end()) return found->second;
    if (user.find(attribute) == nullptr) return nullptr;
    std::vector<std::string_view> known;
    for (const auto& entry : names) {
      if (known.size() < 1000) known.push_back(entry.first);
    }
    std::ranges::sort(known);
    const auto meant = closest_name(name, known);
    findings_.problem(user.line, fmt::format("there is no {} '{}'; {}", what, name,
                                             meant ? fmt::format("did you mean '{}'?", *meant)
                                                   : "declare it, or correct the name"));
    return nullptr;
  }

  bool is_inside(const Element* inner, const Element* outer) const {
    while (inner != outer && parents_.contains(inner)) inner = parents_.at(inner);
    return inner == outer;
  }

  void check_link_use(const Element& use) {
    const std::pmr::string id(use.value("id"));
    // Clusters and split links declare further names of their own, which SimGrid checks.
    const bool derived = id.ends_with("_UP") || id.ends_with("_DOWN") ||
                         id.ends_with("_backbone") || id.find("link_") != std::string::npos;
    if (derived && !links_.contains(id)) return;
    const Element* link = declared(links_, use, "id", "link");
    if (link == nullptr) return;
    const bool directed = use.value("direction", "NONE") != "NONE";
    if (is_split_duplex(*link) && !directed) {
      findings_.problem(use.line, fmt::format("link '{}' has two directions; add direction=\"UP\" "
                                              "or \"DOWN\"",
                                              id));
    } else if (!is_split_duplex(*link) && directed) {
      findings_.problem(use.line, fmt::format("link '{}' has no directions; remove direction, or "
                                              "give the link sharing_policy=\"SPLITDUPLEX\"",
                                              id));
    }
  }

  void check_route(const Element& zone, const Element& route) {
    const bool joins_zones = route.name != "route" && route.name != "bypassRoute";
    for (const std::string end : {"src", "dst"}) {
      const Element* place = declared(places_, route, end, joins_zones ? "zone" : "host or router");
      const Element* gateway =
          joins_zones ? declared(places_, route, "gw_" + end, "host or router") : nullptr;
      if (place == nullptr || route.name.starts_with("bypass")) continue;
      const bool is_zone =
          place->is_zone() || (place->name == "cluster" && place->value("id") == route.value(end));
      if (parents_.at(place) != &zone || is_zone != joins_zones ||
          (!is_zone && place->name == "cluster")) {
        findings_.problem(route.line,
                          fmt::format("'{}' cannot end this <{}>; a <route> joins hosts or routers "
                                      "of its own zone, and a <zoneRoute> the zones in it",
                                      route.value(end), route.name));
      } else if (gateway != nullptr && !is_inside(gateway, place)) {
        findings_.problem(route.line, fmt::format("gw_{} is not in '{}'; name a host or router of "
                                                  "that zone",
                                                  end, route.value(end)));
      }
    }
    if (route.children.empty()) {
      findings_.problem(route.line, "the route has no links; add a <link_ctn id=\"...\"/>");
    }
    for (const Element& use : route.children) {
      if (use.name == "link_ctn") check_link_use(use);
    }
  }

  void check_routes_of(const Element& zone) {
    std::set<Pair> routes;
    for (const Element& route : zone.children) {
      if (!is_route(route)) continue;
      check_route(zone, route);
      if (route.name.starts_with("bypass")) continue;
      const Pair ends{route.value("src"), route.value("dst")};
      bool is_new = routes.insert(ends).second;
      if (normalized_name(route.value("symmetrical")) != "no" && ends.first != ends.second) {
        is_new &= routes.emplace(ends.second, ends.first).second;
      }
      if (!is_new) {
        findings_.problem(route.line,
                          fmt::format("'{}' and '{}' already have a route, and routes go both "
                                      "ways; remove one, or give both symmetrical=\"NO\"",
                                      ends.first, ends.second));
      }
    }
  }

  void check_zone(const Element& zone) {
    long members = 0;
    const Element* inner_zone = nullptr;
    const Element* host = nullptr;
    for (const Element& child : zone.children) {
      if (with_nodes_.contains(&child)) ++members;
      if (child.is_zone() || child.name == "cluster") inner_zone = &child;
      if (child.name == "host" || child.name == "router") host = &child;
    }
    if (host != nullptr && inner_zone != nullptr) {
      return findings_.problem(host->line, fmt::format("a zone holds either hosts and routers, or "
                                                       "zones and clusters; put '{}' in a <zone> "
                                                       "of its own",
                                                       host->value("id")));
    }
    check_routes_of(zone);
    constexpr long most_for_floyd = 1000;
    if (zone.value("routing") == "Floyd" && members > most_for_floyd) {
      findings_.warning(zone.line,
                        "SimGrid's time to load routing=\"Floyd\" grows as the cube of the hosts; "
                        "for so many use \"DijkstraCache\", or a <cluster>");
    }
  }

  const Platform::Content& content_;
  Findings& findings_;
  /// Freeing each host's name by itself would take longer than the checks do.
  std::pmr::monotonic_buffer_resource arena_;
  Declarations places_{&arena_};
  Declarations links_;
  std::unordered_map<const Element*, const Element*> parents_;
  std::set<const Element*> with_nodes_;
};

}  // namespace

void check_routing(const Platform::Content& content, Findings& findings) {
  RoutingChecker(content, findings).check();
}

}  // namespace orrery::platforms
