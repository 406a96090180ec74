#include "model/network/network.hpp"

#include <algorithm>
#include <limits>

namespace orrery::model {
namespace {

/// The packet that a message waits behind at a busy link: InfiniBand's largest.
constexpr double packet_bytes = 4096;

}  // namespace

Network::Network(platforms::Platform platform, Routing routing)
    : platform_(std::move(platform)),
      shape_(platforms::ClusterRoutes::of(platform_)),
      routing_(shape_ ? routing : Routing::simgrid) {
  if (routing_ == Routing::simgrid) simgrid();
}

Simgrid& Network::simgrid() {
  if (!simgrid_) simgrid_.emplace(routing_ == Routing::simgrid ? &platform_ : nullptr);
  return *simgrid_;
}

void Network::trunks(long from_node, long to_node, std::vector<Hop>& hops) const {
  hops.clear();
  if (shape_) shape_->trunks(from_node, to_node, hops);
  for (Hop& hop : hops) hop.bytes_per_second *= 1 - platform_.other_jobs().traffic;
}

Route Network::trace(long from_node, long to_node, std::vector<Hop>& hops) {
  Route route{.from_node = from_node,
              .to_node = to_node,
              .bytes_per_second = std::numeric_limits<double>::infinity(),
              .links = {}};
  if (routing_ == Routing::quick) {
    shape_->route(from_node, to_node, hops);
  } else {
    const std::lock_guard lock(mutex_);
    route.latency_seconds = simgrid_->route(from_node, to_node, hops);
  }
  route.hops = std::ssize(hops);
  const double traffic = platform_.other_jobs().traffic;
  for (Hop& hop : hops) {
    // A node's own link carries only its job's traffic, but on a torus all links carry others'.
    if (traffic > 0 &&
        (platform_.other_jobs().on_every_link || (&hop != &hops.front() && &hop != &hops.back()))) {
      // The mean wait of an M/D/1 queue.
      route.queueing_seconds += traffic / (2 * (1 - traffic)) * packet_bytes / hop.bytes_per_second;
      hop.bytes_per_second *= 1 - traffic;
    }
    route.latency_seconds += hop.latency_seconds;
    route.bytes_per_second = std::min(route.bytes_per_second, hop.bytes_per_second);
  }
  return route;
}

const Route& Network::route(long from_node, long to_node, Cards cards) {
  const int from_cards = cards == Cards::one ? platform_.nodes().at(from_node).cards : 1;
  const int to_cards = cards == Cards::one ? platform_.nodes().at(to_node).cards : 1;
  const long key = (from_node << 32 | to_node) << 1 | (from_cards * to_cards > 1 ? 1 : 0);
  const std::lock_guard lock(mutex_);
  if (const auto known = routes_.find(key); known != routes_.end()) return known->second;
  Route route = trace(from_node, to_node, hops_);
  route.index = static_cast<int>(routes_.size());
  route.links.reserve(hops_.size());
  for (const Hop& hop : hops_) {
    if (hop.link >= std::ssize(known_links_)) known_links_.resize(2 * hop.link + 1);
    const Link*& link = known_links_[hop.link];
    if (link == nullptr)
      link =
          &links_.emplace_back(static_cast<int>(links_.size()), hop.bytes_per_second, hop.shared);
    route.links.push_back(link);
  }
  if (!hops_.empty()) {
    route.bytes_per_second =
        std::min({route.bytes_per_second, hops_.front().bytes_per_second / from_cards,
                  hops_.back().bytes_per_second / to_cards});
  }
  return routes_.emplace(key, std::move(route)).first->second;
}

std::vector<std::string> Network::link_names(long from_node, long to_node) {
  simgrid().route(from_node, to_node, hops_);
  std::vector<std::string> names;
  for (const Hop& hop : hops_) names.push_back(simgrid().link_name(hop.link));
  return names;
}

}  // namespace orrery::model
