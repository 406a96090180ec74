#include "model/network/fair_sharing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace orrery::model {
namespace {

/// A link's fair share is not recomputed while its load is within this fraction of its capacity.
constexpr double load_tolerance = 0.002;

/// A link recomputes its share only after a flow that started or ended would have sent this
/// fraction of its bytes, so that a burst of flows causes few recomputations.
constexpr double byte_tolerance = 0.002;

/// The entry for an index that may be negative.
int& entry_of(std::vector<int>& entries, int index) {
  const std::size_t position = index < 0 ? -2L * index - 1 : 2L * index;
  if (position >= entries.size()) entries.resize(2 * position + 1, -1);
  return entries[position];
}

}  // namespace

void FairSharing::start(double seconds, std::int32_t id, const Route& route, double bytes) {
  now_seconds_ = std::max(now_seconds_, seconds);
  int& index = entry_of(bundle_of_route_, route.index);
  if (index < 0) index = open_bundle(route, id);
  Bundle& bundle = bundles_[index];
  wind(bundle);
  bundle.flows.push_back({bundle.clock_bytes + bytes, bytes, now_seconds_, id});
  std::ranges::push_heap(bundle.flows, std::greater());
  for (const auto& [link, position] : bundle.links) links_[link].spell_bytes += bytes;
  add_load(bundle, bundle.rate, byte_tolerance * bytes / bundle.rate);
  plan_end(index);
}

void FairSharing::advance(std::vector<Ended>& ended) {
  ended.clear();
  const auto [seconds, subject] = events_.top();
  events_.pop();
  now_seconds_ = seconds;
  double& due_seconds = subject < 0 ? links_[~subject].due_seconds : bundles_[subject].due_seconds;
  if (due_seconds != seconds) return;
  due_seconds = never;
  subject < 0 ? settle(~subject) : end_flows(subject, ended);
}

int FairSharing::open_bundle(const Route& route, std::int32_t first_flow) {
  if (free_bundles_.empty()) {
    free_bundles_.push_back(static_cast<int>(bundles_.size()));
    bundles_.emplace_back();
  }
  const int index = free_bundles_.back();
  free_bundles_.pop_back();
  Bundle& bundle = bundles_[index];
  bundle.route = &route;
  bundle.clock_bytes = 0;
  bundle.clock_seconds = now_seconds_;
  bundle.links.clear();
  for (const Link* link : route.links) {
    if (!link->shared) continue;
    int& state_index = entry_of(state_of_link_, link->index);
    if (state_index < 0) {
      state_index = static_cast<int>(links_.size());
      links_.emplace_back().capacity = link->bytes_per_second;
    }
    LinkState& state = links_[state_index];
    if (state.bundles.empty()) {
      state.busy_since_seconds = now_seconds_;
      state.settled_seconds = -never;
      state.spell_bytes = 0;
      state.opener = first_flow;
    }
    bundle.links.emplace_back(state_index, static_cast<int>(state.bundles.size()));
    state.bundles.push_back(index);
  }
  bundle.rate = rate_without(bundle, -1);
  return index;
}

void FairSharing::close_bundle(int index) {
  Bundle& bundle = bundles_[index];
  for (const auto& [link, position] : bundle.links) {
    LinkState& state = links_[link];
    const int moved = state.bundles[position] = state.bundles.back();
    state.bundles.pop_back();
    const std::pair last(link, static_cast<int>(state.bundles.size()));
    std::ranges::find(bundles_[moved].links, last)->second = position;
    if (!state.bundles.empty()) continue;
    state.load = 0;
    state.fair_share = never;
    state.due_seconds = never;
  }
  entry_of(bundle_of_route_, bundle.route->index) = -1;
  free_bundles_.push_back(index);
}

double FairSharing::rate_without(const Bundle& bundle, int link) const {
  double rate = bundle.route->bytes_per_second;
  for (const auto& [other, position] : bundle.links) {
    if (other != link) rate = std::min(rate, links_[other].fair_share);
  }
  return rate;
}

void FairSharing::wind(Bundle& bundle) const {
  bundle.clock_bytes += bundle.rate * (now_seconds_ - bundle.clock_seconds);
  bundle.clock_seconds = now_seconds_;
}

// An event that is now too early stays queued, and schedules the next one when it fires.
void FairSharing::plan_end(int index) {
  Bundle& bundle = bundles_[index];
  const double seconds =
      now_seconds_ +
      std::max(bundle.flows.front().end_bytes - bundle.clock_bytes, 0.0) / bundle.rate;
  if (seconds < bundle.due_seconds) events_.push({bundle.due_seconds = seconds, index});
}

void FairSharing::add_load(const Bundle& bundle, double load, double delay_seconds) {
  // Just after all other events at the current time.
  const double soonest_seconds = std::nextafter(now_seconds_, never);
  for (const auto& [link, position] : bundle.links) {
    LinkState& state = links_[link];
    state.load += load;
    const bool is_off =
        state.load > (1 + load_tolerance) * state.capacity ||
        (state.fair_share < never && state.load < (1 - load_tolerance) * state.capacity);
    const double seconds = std::max(soonest_seconds, state.settled_seconds + delay_seconds);
    if (is_off && seconds < state.due_seconds) events_.push({state.due_seconds = seconds, ~link});
  }
}

// Water filling: flows that are held back elsewhere leave their share to the others.
void FairSharing::settle(int link) {
  LinkState& state = links_[link];
  limits_.clear();
  double flows = 0;
  for (const int index : state.bundles) {
    const Bundle& bundle = bundles_[index];
    limits_.push_back(
        {rate_without(bundle, link), static_cast<double>(bundle.flows.size()), index});
    flows += limits_.back().flows;
  }
  double spare = state.capacity;
  for (auto unsettled = limits_.begin(); flows > 0;) {
    state.fair_share = spare / flows;
    const auto rest = std::partition(unsettled, limits_.end(), [&](const Limit& limit) {
      return limit.rate <= state.fair_share;
    });
    if (rest == unsettled) break;
    for (; unsettled != rest; ++unsettled) {
      spare -= unsettled->rate * unsettled->flows;
      flows -= unsettled->flows;
    }
  }
  if (flows == 0) state.fair_share = never;

  // Keep add_load() from scheduling this link again.
  state.due_seconds = -never;
  state.settled_seconds = now_seconds_;
  for (const auto& [limit, count, index] : limits_) {
    Bundle& bundle = bundles_[index];
    const double rate = std::min(limit, state.fair_share);
    if (rate == bundle.rate) continue;
    wind(bundle);
    const double change = rate - std::exchange(bundle.rate, rate);
    const double delay_seconds =
        byte_tolerance * bundle.flows.front().bytes / std::max(rate, rate - change);
    add_load(bundle, change * count, delay_seconds);
    plan_end(index);
  }
  state.due_seconds = never;
}

void FairSharing::end_flows(int index, std::vector<Ended>& ended) {
  Bundle& bundle = bundles_[index];
  wind(bundle);
  // The rounding error of the clocks, in bytes.
  const double rounding_bytes = 1e-12 * (bundle.clock_bytes + bundle.rate * now_seconds_);
  while (!bundle.flows.empty() &&
         bundle.flows.front().end_bytes <= bundle.clock_bytes + rounding_bytes) {
    std::ranges::pop_heap(bundle.flows, std::greater());
    const Flow flow = bundle.flows.back();
    bundle.flows.pop_back();
    const bool was_slowed = now_seconds_ - flow.start_seconds >
                            (1 + 2 * load_tolerance) * flow.bytes / bundle.route->bytes_per_second;
    ended.push_back({flow.id, was_slowed, was_slowed ? opener_of(bundle) : -1});
    add_load(bundle, -bundle.rate, byte_tolerance * flow.bytes / bundle.rate);
  }
  bundle.flows.empty() ? close_bundle(index) : plan_end(index);
}

std::int32_t FairSharing::opener_of(const Bundle& bundle) const {
  constexpr double nearly = 0.05;
  const LinkState* longest = nullptr;
  for (const auto& [link, position] : bundle.links) {
    const LinkState& state = links_[link];
    const double spell_seconds = now_seconds_ - state.busy_since_seconds;
    if (std::abs(state.spell_bytes / state.capacity - spell_seconds) > nearly * spell_seconds)
      continue;
    if (longest == nullptr || state.busy_since_seconds < longest->busy_since_seconds)
      longest = &state;
  }
  return longest == nullptr ? -1 : longest->opener;
}

}  // namespace orrery::model
