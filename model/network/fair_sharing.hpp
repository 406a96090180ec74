#pragma once

#include <limits>
#include <queue>
#include <vector>

#include "model/network/route.hpp"

namespace orrery::model {

/// Max-min fair sharing of links, as in SimGrid, but each link computes its own fair share. A
/// change spreads only as far as it matters, whereas SimGrid solves for all connected flows.
class FairSharing {
 public:
  struct Ended {
    std::int32_t id;
    /// Whether other flows took some of the bandwidth that it could have had.
    bool was_slowed;
    /// The flow that began a link's busy period, if this flow ended that period. Otherwise -1.
    std::int32_t opener;
  };

  /// Starts a flow. `seconds` must not be before the last event.
  void start(double seconds, std::int32_t id, const Route& route, double bytes);

  /// When `advance` has work to do; infinite if no flow is left.
  double next_seconds() const { return events_.empty() ? never : events_.top().seconds; }

  /// Advances to next_seconds(), and puts the flows that end then, if any, in `ended`.
  void advance(std::vector<Ended>& ended);

 private:
  static constexpr double never = std::numeric_limits<double>::infinity();

  struct Flow {
    /// The value of its bundle's `clock_bytes` at which it ends.
    double end_bytes;
    double bytes;
    double start_seconds;
    std::int32_t id;

    bool operator>(const Flow& other) const { return end_bytes > other.end_bytes; }
  };

  /// The flows of one route, which all have the same rate.
  struct Bundle {
    const Route* route = nullptr;
    double rate = 0;
    /// The bytes sent per flow since the bundle began, as of `clock_seconds`.
    double clock_bytes = 0;
    double clock_seconds = 0;
    /// The time of its earliest event, which may be before its first flow ends.
    double due_seconds = never;
    /// A min-heap by `end_bytes`.
    std::vector<Flow> flows;
    /// Its shared links, and its position among the bundles of each.
    std::vector<std::pair<int, int>> links;
  };

  struct LinkState {
    double capacity = 0;
    double load = 0;
    /// The highest rate that a flow may take; infinite while the link is not a bottleneck.
    double fair_share = never;
    double due_seconds = never;
    double settled_seconds = -never;
    std::vector<int> bundles;
    double busy_since_seconds = 0;
    double spell_bytes = 0;
    std::int32_t opener = -1;
  };

  struct Event {
    double seconds;
    /// A bundle's index, or the bitwise complement of a link's index.
    int subject;

    bool operator>(const Event& other) const { return seconds > other.seconds; }
  };

  /// The rate to which its other links limit a bundle.
  struct Limit {
    double rate;
    double flows;
    int bundle;
  };

  int open_bundle(const Route& route, std::int32_t first_flow);
  void close_bundle(int index);
  double rate_without(const Bundle& bundle, int link) const;
  void wind(Bundle& bundle) const;
  void plan_end(int index);
  void add_load(const Bundle& bundle, double load, double delay_seconds);
  void settle(int link);
  void end_flows(int index, std::vector<Ended>& ended);
  std::int32_t opener_of(const Bundle& bundle) const;

  double now_seconds_ = 0;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::vector<Bundle> bundles_;
  std::vector<int> free_bundles_;
  std::vector<LinkState> links_;
  /// Indexed by a route's or a link's index, through entry_of(); -1 for none.
  std::vector<int> bundle_of_route_;
  std::vector<int> state_of_link_;
  std::vector<Limit> limits_;
};

}  // namespace orrery::model
