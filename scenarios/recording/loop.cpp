#include "scenarios/recording/loop.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

namespace orrery::recording {
namespace {

using Positions = std::vector<std::int32_t>;

/// Whether the calls are spread over the whole stretch in which they occur. That excludes a site
/// which is busy at the start and called once more at the end.
bool is_steady(const Positions& positions) {
  if (std::ssize(positions) < least_steps) return false;
  const auto at = [&](std::size_t third) { return positions[third * (positions.size() - 1) / 3]; };
  return 10 * std::min({at(1) - at(0), at(2) - at(1), at(3) - at(2)}) >= at(3) - at(0);
}

/// A stretch of one rank's events, in which the calls of steady sites are interleaved.
struct Stretch {
  std::int32_t first = 0;
  std::int32_t last = 0;
  std::map<std::int32_t, Positions> sites{};
  double computing_seconds = 0;
};

std::vector<Stretch> stretches_of(const std::vector<Event>& events) {
  std::unordered_map<std::int32_t, Positions> by_site;
  for (std::int32_t position = 0; position < std::ssize(events); ++position) {
    if (!events[position].continues && events[position].operation != Operation::finalize)
      by_site[events[position].site].push_back(position);
  }
  std::map<std::int32_t, std::int32_t> by_first;
  for (const auto& [site, positions] : by_site) {
    if (is_steady(positions)) by_first[positions.front()] = site;
  }
  std::vector<Stretch> stretches;
  for (const auto& [first, site] : by_first) {
    if (stretches.empty() || first > stretches.back().last) stretches.push_back({first, first});
    Stretch& stretch = stretches.back();
    stretch.last = std::max(stretch.last, (stretch.sites[site] = std::move(by_site[site])).back());
    while (stretch.last + 1 < std::ssize(events) && events[stretch.last + 1].continues)
      ++stretch.last;
  }
  for (Stretch& stretch : stretches) {
    for (std::int32_t position = stretch.first + 1; position <= stretch.last; ++position)
      stretch.computing_seconds += events[position].computing_seconds +
                                   events[position].beside_seconds + events[position].gpu_seconds;
  }
  return stretches;
}

/// The one with that site, or else the last that computes much, since start-up has loops too.
Stretch main_stretch(const Recording& recording, long rank, std::uint64_t site) {
  constexpr double much = 0.1;
  const std::vector<Stretch> stretches = stretches_of(recording.ranks[rank].events);
  double most_seconds = 0;
  for (const Stretch& stretch : stretches) {
    most_seconds = std::max(most_seconds, stretch.computing_seconds);
    for (const auto& [number, positions] : stretch.sites) {
      if (recording.sites[number].hash == site) return stretch;
    }
  }
  const auto found = std::find_if(stretches.rbegin(), stretches.rend(), [&](const Stretch& each) {
    return each.computing_seconds >= much * most_seconds;
  });
  return found == stretches.rend() ? Stretch() : *found;
}

/// A loop that reads the input is regular too, but does next to nothing.
bool hardly_computes(const Stretch& stretch, const std::vector<Event>& events) {
  constexpr double least_share = 0.02;
  constexpr double idle_seconds_an_event = 10e-6;
  double seconds = 0;
  for (const Event& event : events) seconds += event.computing_seconds + event.gpu_seconds;
  return stretch.computing_seconds < least_share * seconds &&
         stretch.computing_seconds < idle_seconds_an_event * (stretch.last - stretch.first);
}

/// What one place in the program sends to one peer, or its collective calls on one communicator.
using Channel = std::array<std::int32_t, 3>;

Channel channel_of(const Event* event) { return {event->site, event->peer, event->communicator}; }

/// Particle counts vary, so sizes need only be similar. Multigrid levels differ by more than this.
bool are_alike(const Event* a, const Event* b) {
  constexpr std::int64_t negligible_bytes = 16;
  return channel_of(a) == channel_of(b) &&
         std::max(a->bytes, b->bytes) <= 3 * std::min(a->bytes, b->bytes) / 2 + negligible_bytes;
}

using Sequence = std::span<const Event* const>;

/// One period of the shortest cycle that most of the sequence repeats; empty if there is none.
template <class Equal>
Sequence shortest_period(Sequence all, const Equal& equal) {
  constexpr std::size_t longest_sample = 12'000;
  constexpr double most = 0.7;
  const std::size_t length = std::min(all.size(), longest_sample);
  const Sequence sample = all.subspan((all.size() - length) / 2, length);
  for (std::size_t period = 1; period <= length / 3; ++period) {
    std::size_t repeats = 0;
    std::size_t in_a_row = 0;
    Sequence pass;
    // Most periods soon miss too often.
    for (std::size_t i = period; i < length && 3 * (i - period - repeats) <= length - period; ++i) {
      in_a_row = equal(sample[i], sample[i - period]) ? in_a_row + 1 : 0;
      repeats += in_a_row > 0 ? 1 : 0;
      if (in_a_row >= period && (pass.empty() || i < length / 2))
        pass = sample.subspan(i + 1 - period, period);
    }
    if (pass.empty() || static_cast<double>(repeats) < most * static_cast<double>(length - period))
      continue;
    const auto is_in_pass = [&](const Event* event) {
      return std::ranges::any_of(pass, [&](const Event* own) { return equal(event, own); });
    };
    if (static_cast<double>(std::ranges::count_if(sample, is_in_pass)) >=
        most * static_cast<double>(length))
      return pass;
  }
  return {};
}

/// Finds the number of steps from what one rank sends in its loop.
class StepCounter {
 public:
  StepCounter(const std::vector<Event>& events, const Stretch& stretch) : events_(events) {
    for (std::int32_t position = stretch.first; position <= stretch.last; ++position) {
      const Event& event = events[position];
      if (event.operation >= Operation::receive && event.operation <= Operation::finalize) continue;
      if (is_of_gpu(event.operation) || !stretch.sites.contains(event.site)) continue;
      sequence_.push_back(&event);
      channels_[channel_of(&event)].push_back(position);
    }
    std::erase_if(channels_, [](const auto& channel) { return !is_steady(channel.second); });
    std::erase_if(sequence_,
                  [&](const Event* event) { return !channels_.contains(channel_of(event)); });
  }

  bool has_messages() const {
    return std::ranges::any_of(sequence_,
                               [](const Event* event) { return is_send(event->operation); });
  }

  void count(Loop& loop, StepLength length, const Loop* like) const {
    if (channels_.empty()) return;
    const Positions& inner = std::ranges::max_element(channels_, {}, [](const auto& channel) {
                               return channel.second.size();
                             })->second;
    const Positions* outer = around(inner);
    if (outer != nullptr &&
        (like != nullptr ? like->iterations.has_value() : varies_within(*outer, inner))) {
      loop.steps = std::ssize(*outer);
      loop.iterations = static_cast<double>(inner.size());
      return;
    }
    long collective_calls = 0;
    for (const auto& [channel, positions] : channels_) {
      if (!is_collective(events_[positions.front()].operation)) continue;
      if (collective_calls == 0 || (length != StepLength::between_rare_collectives) ==
                                       (std::ssize(positions) > collective_calls))
        collective_calls = std::ssize(positions);
    }
    const long shortest = shortest_passes();
    loop.steps = shortest > 0 ? shortest : std::ssize(inner);
    if (collective_calls > 0 && (length != StepLength::shortest || shortest == 0))
      loop.steps = collective_calls;
  }

 private:
  /// The rarest channel that opens the loop, if the inner one is called far more often.
  const Positions* around(const Positions& inner) const {
    const Positions* outer = nullptr;
    for (const auto& [channel, positions] : channels_) {
      const bool spans_the_loop =
          2 * (positions.back() - positions.front()) > inner.back() - inner.front();
      if (positions.front() < inner.front() && spans_the_loop &&
          3 * positions.size() <= inner.size() &&
          (outer == nullptr || positions.size() < outer->size()))
        outer = &positions;
    }
    return outer;
  }

  /// A solver's iterations vary, while the steps between two outputs do not.
  static bool varies_within(const Positions& outer, const Positions& inner) {
    std::set<long> iterations;
    for (std::size_t pass = 1; pass < outer.size(); ++pass) {
      iterations.insert(std::ranges::lower_bound(inner, outer[pass]) -
                        std::ranges::lower_bound(inner, outer[pass - 1]));
    }
    return iterations.size() > 1 && *iterations.begin() > 0;
  }

  /// Returns 0 if no stretch of calls repeats.
  long shortest_passes() const {
    Sequence pass = shortest_period(sequence_, are_alike);
    if (pass.empty()) {
      pass = shortest_period(
          sequence_, [](const Event* a, const Event* b) { return channel_of(a) == channel_of(b); });
    }
    std::map<Channel, double> in_pass;
    for (const Event* event : pass) ++in_pass[channel_of(event)];
    // Some channels skip steps, so take the most common count, and the higher one in a tie.
    std::map<long, long, std::greater<>> votes{{0, 0}};
    for (const auto& [channel, count] : in_pass)
      ++votes[std::lround(static_cast<double>(channels_.at(channel).size()) / count)];
    return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  }

  const std::vector<Event>& events_;
  std::vector<const Event*> sequence_;
  std::map<Channel, Positions> channels_;
};

/// The launches of the rarest kernels that run all through the loop, or 0. A training's layers and
/// its collectives repeat within a step, but its loss and its optimiser do not.
long rarest_launches(const std::vector<Event>& events, const Stretch& stretch) {
  std::map<long, long> kernels_by_count;
  for (const auto& [site, positions] : stretch.sites) {
    if (events[positions.front()].gpu_seconds > 0 &&
        2 * (positions.back() - positions.front()) > stretch.last - stretch.first)
      ++kernels_by_count[std::ssize(positions)];
  }
  if (kernels_by_count.empty()) return 0;
  // Some kernels skip the first step, or also run before it.
  const auto end = kernels_by_count.upper_bound(5 * kernels_by_count.begin()->first / 4);
  return std::ranges::max_element(kernels_by_count.begin(), end, {},
                                  [](const auto& each) { return each.second; })
      ->first;
}

/// The site that ticks has a whole number of calls a step, as few as can be, and ends last.
RankLoop ticked(const Stretch& stretch, long steps) {
  const Positions* clock = nullptr;
  std::tuple<double, double, std::int32_t> best;
  for (const auto& [site, positions] : stretch.sites) {
    const double calls = static_cast<double>(positions.size()) / static_cast<double>(steps);
    const double whole = std::max(std::round(calls), 1.0);
    const std::tuple misfit(std::abs(calls / whole - 1), whole, -positions.back());
    if (calls < 0.5 || (clock != nullptr && misfit >= best)) continue;
    best = misfit;
    clock = &positions;
  }
  if (clock == nullptr) return {};
  RankLoop loop{stretch.first, stretch.last};
  for (long step = 1; step <= steps; ++step)
    loop.ticks.push_back((*clock)[std::max(step * std::ssize(*clock) / steps, 1L) - 1]);
  return loop;
}

}  // namespace

long RankLoop::step_of(std::int32_t event) const {
  return std::ranges::lower_bound(ticks, event) - ticks.begin();
}

std::optional<Loop> find_loop(const Recording& recording, StepLength length, const Loop* like) {
  const auto calls_of = [](const RecordedRank& rank) { return rank.events.size(); };
  Loop loop{.rank =
                std::ranges::max_element(recording.ranks, {}, calls_of) - recording.ranks.begin()};
  const std::vector<Event>& events = recording.ranks[loop.rank].events;
  const Stretch stretch = main_stretch(recording, loop.rank, like != nullptr ? like->site : 0);
  if (stretch.sites.empty() || hardly_computes(stretch, events)) return std::nullopt;
  const StepCounter counter(events, stretch);
  if (!counter.has_messages()) loop.steps = rarest_launches(events, stretch);
  if (loop.steps == 0) counter.count(loop, length, like);
  // A rank that only receives in its loop has no channel.
  if (loop.steps == 0) {
    loop.steps = std::ssize(std::ranges::min_element(stretch.sites, {}, [](const auto& site) {
                              return site.second.size();
                            })->second);
  }
  if (const auto given = recording.manifest.sizes.find("steps");
      given != recording.manifest.sizes.end())
    loop.steps = std::lround(std::min(given->second, 1e9));
  const RankLoop own = loop.steps < 2 ? RankLoop() : ticked(stretch, loop.steps);
  if (own.ticks.empty()) return std::nullopt;
  if (loop.iterations) *loop.iterations /= static_cast<double>(loop.steps);
  loop.site = recording.sites[events[own.ticks.front()].site].hash;
  for (long rank = 0; rank < recording.rank_count(); ++rank)
    loop.ranks.push_back(ticked(main_stretch(recording, rank, loop.site), loop.steps));
  return loop;
}

}  // namespace orrery::recording
