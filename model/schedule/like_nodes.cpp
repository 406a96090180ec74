#include "model/schedule/like_nodes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace orrery::model {

const Route& LikeNodes::add(double bytes, const Partner& partner, Pace pace, Network::Cards cards) {
  Route folded{.kind = Route::folded,
               .bytes_per_second = std::numeric_limits<double>::infinity(),
               .links = {}};
  double routes = 0;
  const auto take = [&](double& so_far, double value) {
    so_far = pace == Pace::mean ? so_far + (value - so_far) / routes : std::max(so_far, value);
  };
  double hop_count = 0;
  double route_seconds = 0;
  const bool follows_paths = pace == Pace::slowest_path;
  if (follows_paths) {
    lag_seconds_.resize(hosts_.size());
    if (next_lag_seconds_.empty()) next_lag_seconds_ = lag_seconds_;
  }
  for (long node = 0; node < std::ssize(hosts_); ++node) {
    const std::optional<long> to = partner(node);
    if (!to || *to == node) continue;
    const Route route = network_.trace(hosts_[node], hosts_[*to], hops_);
    ++routes;
    const double arrival_seconds = route.latency_seconds + (follows_paths ? lag_seconds_[node] : 0);
    if (follows_paths) next_lag_seconds_[*to] = std::max(next_lag_seconds_[*to], arrival_seconds);
    take(folded.latency_seconds, arrival_seconds);
    take(route_seconds, route.latency_seconds);
    take(folded.queueing_seconds, route.queueing_seconds);
    take(hop_count, static_cast<double>(route.hops));
    if (hops_.empty()) continue;
    const int sharers =
        cards == Network::Cards::one ? network_.platform().nodes().front().cards : 1;
    folded.bytes_per_second = std::min({folded.bytes_per_second, route.bytes_per_second,
                                        hops_.front().bytes_per_second / sharers});
    if (link_ == nullptr) link_ = &schedule_.add_link(hops_.front().bytes_per_second);
    for (const Network::Hop& hop : hops_) {
      if (!hop.shared || bytes == 0) continue;
      if (hop.link >= std::ssize(busy_seconds_)) busy_seconds_.resize(2 * hop.link + 1);
      if (busy_seconds_[hop.link] == 0) busy_links_.push_back(hop.link);
      busy_seconds_[hop.link] += bytes / hop.bytes_per_second;
    }
  }
  if (route_seconds > 0) hop_count *= folded.latency_seconds / route_seconds;
  folded.hops = std::lround(hop_count);
  if (link_ != nullptr) folded.links = {link_};
  bytes_ += bytes;
  return *routes_.emplace_back(&schedule_.add_route(std::move(folded)));
}

double LikeNodes::take_load(long sending_nodes) {
  double longest_seconds = 0;
  for (const long link : busy_links_)
    longest_seconds = std::max(longest_seconds, std::exchange(busy_seconds_[link], 0));
  double load = 1;
  if (link_ != nullptr && bytes_ > 0) {
    // If no link is shared, only each route's own bandwidth limit applies.
    constexpr double least_load = 1e-6;
    load = std::max(longest_seconds * link_->bytes_per_second / bytes_, least_load) /
           static_cast<double>(sending_nodes);
  }
  for (Route* route : routes_) route->bytes_per_second *= load;
  if (!next_lag_seconds_.empty()) {
    lag_seconds_ = std::exchange(next_lag_seconds_, {});
    const double latest_seconds = std::ranges::max(lag_seconds_);
    for (double& seconds : lag_seconds_) seconds -= latest_seconds;
  }
  busy_links_.clear();
  routes_.clear();
  bytes_ = 0;
  return load;
}

}  // namespace orrery::model
