#include "calibrate/infer/steps.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "support/require.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate::infer {
namespace {

constexpr long least_steps = 4;

/// What one place in the program sends to one peer, or its collective calls on one communicator.
using Channel = std::array<std::int32_t, 3>;

Channel channel_of(const Action& action) { return {action.site, action.peer, action.communicator}; }

/// The positions of each channel's actions.
using Channels = std::map<Channel, std::vector<std::size_t>>;

/// The channels that stay in use through most of the rank's computing. This excludes set-up loops,
/// which end early, and calls made only at the two ends of the run.
Channels steady_channels(const Actions& actions) {
  constexpr double call_seconds = 0.1e-6;
  constexpr double least_share = 0.25;
  Channels channels;
  std::vector<double> computed_seconds;
  for (double seconds = 0; const Action& action : actions) {
    channels[channel_of(action)].push_back(computed_seconds.size());
    computed_seconds.push_back(seconds +=
                               action.before_seconds + action.hidden_seconds + call_seconds);
  }
  const auto shortest_third = [&](const std::vector<std::size_t>& positions) {
    if (std::ssize(positions) < least_steps) return 0.0;
    const auto at = [&](std::size_t third) {
      return computed_seconds[positions[third * (positions.size() - 1) / 3]];
    };
    return std::min({at(1) - at(0), at(2) - at(1), at(3) - at(2)});
  };
  double longest = 0;
  for (const auto& [channel, positions] : channels)
    longest = std::max(longest, shortest_third(positions));
  std::erase_if(channels, [&](const auto& entry) {
    return shortest_third(entry.second) <= least_share * longest;
  });
  return channels;
}

/// Particle counts vary, so sizes need only be similar. Multigrid levels differ by more than this.
bool are_alike(const Action* a, const Action* b) {
  constexpr double alike_ratio = 1.5;
  constexpr double negligible_bytes = 16;
  return channel_of(*a) == channel_of(*b) &&
         std::max(a->bytes, b->bytes) <=
             alike_ratio * std::min(a->bytes, b->bytes) + negligible_bytes;
}

using Sequence = std::span<const Action* const>;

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
    for (std::size_t i = period; i < length; ++i) {
      in_a_row = equal(sample[i], sample[i - period]) ? in_a_row + 1 : 0;
      repeats += in_a_row > 0 ? 1 : 0;
      if (in_a_row >= period && (pass.empty() || i < length / 2))
        pass = sample.subspan(i + 1 - period, period);
    }
    if (pass.empty() || static_cast<double>(repeats) < most * static_cast<double>(length - period))
      continue;
    const auto is_in_pass = [&](const Action* action) {
      return std::ranges::any_of(pass, [&](const Action* own) { return equal(action, own); });
    };
    if (static_cast<double>(std::ranges::count_if(sample, is_in_pass)) >=
        most * static_cast<double>(length))
      return pass;
  }
  return {};
}

/// Returns 0 if nothing repeats.
long count_steps(const Actions& actions, const Channels& steady, StepLength length) {
  std::vector<const Action*> sequence;
  long collective_calls = 0;
  for (const Action& action : actions) {
    const auto channel = steady.find(channel_of(action));
    if (channel == steady.end()) continue;
    sequence.push_back(&action);
    if (action.is_message()) continue;
    const long calls = std::ssize(channel->second);
    if (collective_calls == 0 ||
        (length == StepLength::between_collectives) == (calls > collective_calls))
      collective_calls = calls;
  }
  Sequence pass = shortest_period(sequence, are_alike);
  if (pass.empty())
    pass = shortest_period(sequence, [](const Action* a, const Action* b) {
      return channel_of(*a) == channel_of(*b);
    });
  std::map<Channel, double> in_pass;
  for (const Action* action : pass) ++in_pass[channel_of(*action)];
  // Some channels skip steps, so take the most common count, and the higher one in a tie.
  std::map<long, long, std::greater<>> votes{{0, 0}};
  for (const auto& [channel, count] : in_pass)
    ++votes[std::lround(static_cast<double>(steady.at(channel).size()) / count)];
  const long shortest =
      std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  if (length == StepLength::shortest || collective_calls == 0) return shortest;
  return shortest == 0 ? collective_calls : std::min(shortest, collective_calls);
}

/// Where the main loop and its steps lie among one rank's actions.
class RankLoop {
 public:
  RankLoop(const Actions& actions, const Channels& steady, long steps)
      : steps_(steps), first_(actions.size()) {
    double least_misfit = std::numeric_limits<double>::infinity();
    for (const auto& [channel, positions] : steady) {
      const double calls = static_cast<double>(positions.size()) / static_cast<double>(steps);
      if (calls < 0.5) continue;
      first_ = std::min(first_, positions.front());
      last_ = std::max(last_, positions.back());
      // The clock, which marks steps, is the rarest channel with a whole number of calls per step.
      const double misfit = std::abs(calls / std::round(calls) - 1) + 1e-6 * calls;
      if (misfit < least_misfit) {
        least_misfit = misfit;
        clock_ = positions;
      }
    }
  }

  bool is_empty() const { return clock_.empty(); }
  bool is_inside(std::size_t position) const { return position >= first_ && position <= last_; }

  /// Whether it is in or near the loop: the first and last steps may have extra calls.
  bool is_near(std::size_t position) const {
    if (is_empty()) return false;
    const std::size_t margin = 2 * (last_ - first_) / steps_ + 8;
    return position + margin >= first_ && position <= last_ + margin;
  }

  /// The step's number, which is 0 before the clock's first call.
  long step_of(std::size_t position) const {
    const long ticks = std::ranges::upper_bound(clock_, position) - clock_.begin();
    return ticks == 0 ? 0 : 1 + (ticks - 1) * steps_ / std::ssize(clock_);
  }

 private:
  long steps_;
  std::size_t first_;
  std::size_t last_ = 0;
  std::vector<std::size_t> clock_;
};

/// The sites that are called inside the loop, in more than one step.
std::map<std::int32_t, StepSite> step_sites(const std::vector<Actions>& actions,
                                            const std::vector<RankLoop>& loops, long steps) {
  std::set<std::int32_t> inside;
  std::map<std::int32_t, std::vector<double>> visits;
  std::map<std::int32_t, std::vector<double>> distances;
  for (std::size_t rank = 0; rank < actions.size(); ++rank) {
    std::map<std::int32_t, std::set<long>> visited;
    for (std::size_t position = 0; position < actions[rank].size(); ++position) {
      const std::int32_t site = actions[rank][position].site;
      if (loops[rank].is_inside(position)) inside.insert(site);
      if (loops[rank].is_near(position)) visited[site].insert(loops[rank].step_of(position));
    }
    for (const auto& [site, numbers] : visited) {
      const auto count = static_cast<double>(numbers.size());
      visits[site].push_back(count);
      if (count > 1)
        distances[site].push_back(static_cast<double>(*numbers.rbegin() - *numbers.begin()) /
                                  (count - 1));
    }
  }
  std::map<std::int32_t, StepSite> sites;
  const auto all = static_cast<double>(steps);
  for (const std::int32_t site : inside) {
    const double count = median(visits[site]);
    if (count < 2) continue;
    const long distance = std::lround(median(distances[site]));
    if (count >= all - 1) {
      sites[site] = {{}, all};
    } else if (count > 0.6 * all) {
      sites[site] = {{std::lround(all / (all - count)), true}, count};
    } else if (2 * distance * std::lround(count) >= steps) {
      sites[site] = {{std::max(distance, 2L)}, count};
    }
  }
  return sites;
}

/// The loop's own actions. Computing before other actions inside it goes to the next one kept.
Actions loop_actions(const Actions& all, const RankLoop& loop, const SteppedRun& run) {
  Actions kept;
  double skipped_seconds = 0;
  for (std::size_t position = 0; position < all.size(); ++position) {
    const Action& action = all[position];
    if (loop.is_near(position) && run.sites.contains(action.site)) {
      kept.push_back(action);
      kept.back().before_seconds += std::exchange(skipped_seconds, 0);
    } else if (loop.is_inside(position)) {
      skipped_seconds += action.before_seconds + action.hidden_seconds;
    }
  }
  if (kept.empty()) return kept;
  // The time before the first action is set-up, so use that of the same call in later steps.
  std::vector<double> later;
  for (const Action& action : std::span(kept).subspan(1)) {
    if (channel_of(action) == channel_of(kept.front())) later.push_back(action.before_seconds);
  }
  const long a_step = std::max(
      std::lround(static_cast<double>(later.size() + 1) / static_cast<double>(run.steps)), 1L);
  std::vector<double> same;
  for (long index = a_step - 1; index < std::ssize(later); index += a_step)
    same.push_back(later[index]);
  kept.front().before_seconds = same.empty() ? 0 : median(same);
  return kept;
}

void add_times(SteppedRun& run) {
  for (const Actions& actions : run.actions) {
    if (actions.empty()) continue;
    for (const Action& action : actions)
      run.computing_seconds +=
          (action.before_seconds + action.hidden_seconds) / static_cast<double>(run.actions.size());
    for (std::size_t index = 1; index < actions.size(); ++index) {
      const Action& before = actions[index - 1];
      if (actions[index].site == before.site && actions[index].peer != before.peer)
        run.packing_seconds +=
            actions[index].before_seconds / static_cast<double>(run.actions.size());
    }
    const Action& first = actions.front();
    const Action& last = actions.back();
    const double ends_seconds = first.before_seconds + last.hidden_seconds;
    run.wall_seconds =
        std::max(run.wall_seconds, last.wall_seconds - first.wall_seconds + ends_seconds);
    run.ideal_seconds =
        std::max(run.ideal_seconds, last.ideal_seconds - first.ideal_seconds + ends_seconds);
  }
}

/// A loop that reads the input is regular too, but does next to nothing.
bool is_set_up(const SteppedRun& run, long rank) {
  constexpr double least_share = 0.02;
  constexpr double idle_seconds_an_action = 10e-6;
  return run.computing_share() < least_share &&
         run.computing_seconds <
             idle_seconds_an_action * static_cast<double>(run.actions[rank].size());
}

}  // namespace

SteppedRun find_steps(const Recording& recording, const std::vector<Actions>& actions,
                      StepLength length) {
  std::vector<Channels> steady;
  for (const Actions& own : actions) steady.push_back(steady_channels(own));
  const auto busiest = std::ranges::max_element(steady, {}, &Channels::size) - steady.begin();
  const auto given = recording.manifest.sizes.find("steps");
  SteppedRun run{&recording, given != recording.manifest.sizes.end()
                                 ? std::lround(std::min(given->second, 1e9))
                                 : count_steps(actions[busiest], steady[busiest], length)};
  const auto most_called = std::ranges::max_element(
      steady[busiest], {}, [](const auto& channel) { return channel.second.size(); });
  require(run.steps >= least_steps,
          "{} has no step: on rank {}, no sequence of calls{} repeats {} times or more",
          recording.name, busiest,
          steady[busiest].empty()
              ? ""
              : ", such as those of " + recording.site_name(most_called->first[0]) + ",",
          least_steps);
  std::vector<RankLoop> loops;
  for (std::size_t rank = 0; rank < actions.size(); ++rank)
    loops.emplace_back(actions[rank], steady[rank], run.steps);
  run.sites = step_sites(actions, loops, run.steps);
  require(!run.sites.empty(), "{} has no call that repeats in most of {} steps", recording.name,
          run.steps);
  for (std::size_t rank = 0; rank < actions.size(); ++rank)
    run.actions.push_back(loop_actions(actions[rank], loops[rank], run));
  add_times(run);
  require(!is_set_up(run, busiest),
          "{} has no step: the only loop that it goes round {} times, with {}, hardly computes; "
          "record more steps",
          recording.name, least_steps, recording.site_name(run.sites.begin()->first));
  return run;
}

void align_cadences(std::vector<SteppedRun>& runs) {
  constexpr double alike_ratio = 1.3;
  std::vector<long> known;
  // Do `except` cadences last, since their periods are less certain.
  for (const bool except : {false, true}) {
    for (SteppedRun& run : runs) {
      for (auto& [number, site] : run.sites) {
        long& every = site.cadence.every;
        if (site.cadence.except != except) continue;
        const auto alike = std::ranges::find_if(known, [&](long other) {
          return static_cast<double>(std::max(other, every)) <=
                 alike_ratio * static_cast<double>(std::min(other, every));
        });
        every = alike == known.end() ? known.emplace_back(every) : *alike;
      }
    }
  }
}

}  // namespace orrery::calibrate::infer
