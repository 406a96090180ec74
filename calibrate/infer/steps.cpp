#include "calibrate/infer/steps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "support/statistics.hpp"

namespace orrery::calibrate::infer {
namespace {

using recording::RankLoop;

/// Whether it is in or near the loop: the first and last steps may have extra calls.
bool is_near(const RankLoop& loop, std::int32_t event) {
  if (loop.ticks.empty()) return false;
  const long margin = 2L * (loop.last - loop.first) / std::ssize(loop.ticks) + 8;
  return event + margin >= loop.first && event <= loop.last + margin;
}

/// Finds the sites that are called inside the loop, in more than one step.
void find_sites(SteppedRun& run) {
  const std::vector<Actions>& actions = run.source->actions;
  const std::vector<RankLoop>& loops = run.loop.ranks;
  const long steps = run.steps;
  std::set<std::int32_t> inside;
  std::map<std::int32_t, std::vector<double>> visits;
  std::map<std::int32_t, std::vector<double>> distances;
  for (std::size_t rank = 0; rank < actions.size(); ++rank) {
    std::map<std::int32_t, std::set<long>> visited;
    for (const Action& action : actions[rank]) {
      if (loops[rank].holds(action.event)) inside.insert(action.site);
      if (is_near(loops[rank], action.event))
        visited[action.site].insert(loops[rank].step_of(action.event));
    }
    for (const auto& [site, numbers] : visited) {
      const auto count = static_cast<double>(numbers.size());
      visits[site].push_back(count);
      if (count > 1)
        distances[site].push_back(static_cast<double>(*numbers.rbegin() - *numbers.begin()) /
                                  (count - 1));
    }
  }
  std::map<std::int32_t, StepSite>& sites = run.sites;
  const auto all = static_cast<double>(steps);
  for (const std::int32_t site : inside) {
    const double count = median(visits[site]);
    if (count < 2) continue;
    const long distance = std::lround(median(distances[site]));
    if (count >= all - 1) {
      sites[site] = {{}, all};
    } else if (count > 0.6 * all) {
      sites[site] = {{std::lround(all / (all - count)), true}, count};
    } else {
      const bool is_spread = 2 * distance * std::lround(count) >= steps;
      sites[site] = {{std::max(is_spread ? distance : std::lround(all / count), 2L)}, count};
    }
  }
}

/// The computing of the first step is left out, since it may hold set-up.
Actions loop_actions(const SteppedRun& run, long rank) {
  Actions kept;
  const double weight = static_cast<double>(run.steps) / static_cast<double>(run.steps - 1);
  for (Action action : run.source->actions[rank]) {
    if (!run.is_in_steps(rank, action)) continue;
    const double own_weight = run.loop.ranks[rank].is_in_later_steps(action.event) ? weight : 0;
    action.before_seconds *= own_weight;
    action.hidden_seconds *= own_weight;
    kept.push_back(action);
  }
  return kept;
}

void add_times(SteppedRun& run) {
  const Recording& recording = *run.recording;
  const auto ranks = static_cast<double>(recording.rank_count());
  const auto steps = static_cast<double>(run.steps);
  Times whole{.measured_seconds = recording.totals.wall_seconds};
  for (long rank = 0; rank < recording.rank_count(); ++rank) {
    whole.ideal_seconds = std::max(whole.ideal_seconds, run.source->ideal_seconds[rank].back());
    for (std::int32_t position = 0; const recording::Event& event : recording.ranks[rank].events) {
      whole.computing_seconds += event.own_seconds() / ranks;
      if (!run.loop.ranks[rank].is_in_later_steps(position++)) continue;
      run.step.computing_seconds += event.own_seconds() / ranks / (steps - 1);
      if (rank == run.loop.rank)
        run.step.measured_seconds +=
            (event.own_seconds() - event.beside_seconds + event.in_mpi_seconds) / (steps - 1);
    }
  }
  const std::vector<std::int32_t>& ticks = run.loop.ranks[run.loop.rank].ticks;
  const auto ideal_end = [&](std::int32_t event) {
    return run.source->ideal_seconds[run.loop.rank][event + 1] -
           recording.ranks[run.loop.rank].events[event + 1].own_seconds();
  };
  run.step.ideal_seconds = (ideal_end(ticks.back()) - ideal_end(ticks.front())) / (steps - 1);
  for (const auto time :
       {&Times::computing_seconds, &Times::ideal_seconds, &Times::measured_seconds})
    run.start_up.*time = std::max(whole.*time - steps * (run.step.*time), 0.0);
  run.start_up.ideal_seconds = std::max(run.start_up.ideal_seconds, run.start_up.computing_seconds);
}

}  // namespace

Source::Source(const Recording& made, Sizes named_sizes)
    : recording(&made),
      sizes(std::move(named_sizes)),
      matching(match(made, std::numeric_limits<double>::infinity())) {}

bool SteppedRun::is_in_steps(long rank, const Action& action) const {
  return is_near(loop.ranks[rank], action.event) && sites.contains(action.site);
}

void SteppedRun::leave_out(const SiteSet& irregular) {
  for (Actions& own : actions)
    std::erase_if(own, [&](const Action& action) {
      return irregular.contains(recording->sites[action.site].hash);
    });
}

SteppedRun split_into_steps(const Source& source, recording::Loop loop) {
  SteppedRun run{&source, std::move(loop)};
  find_sites(run);
  // What a solver skips in some steps follows its convergence, and no cadence.
  for (auto& [number, site] : run.sites) {
    if (run.loop.iterations && (site.cadence.except || site.cadence.every < recording::least_steps))
      site = {{}, static_cast<double>(run.steps)};
  }
  for (long rank = 0; rank < source.recording->rank_count(); ++rank)
    run.actions.push_back(loop_actions(run, rank));
  add_times(run);
  return run;
}

void align_cadences(std::vector<SteppedRun>& runs) {
  constexpr double alike_ratio = 1.3;
  // A file may have eight, of which the start-up and irregular traffic take three.
  constexpr std::size_t most_periods = 5;
  std::vector<long> known{1};
  // Do `except` cadences last, since their periods are less certain.
  for (const bool except : {false, true}) {
    for (SteppedRun& run : runs) {
      for (auto& [number, site] : run.sites) {
        long& every = site.cadence.every;
        if (site.cadence.except != except) continue;
        const auto ratio_to = [&](long other) {
          return static_cast<double>(std::max(other, every)) /
                 static_cast<double>(std::min(other, every));
        };
        const auto nearest = std::ranges::min_element(known, {}, ratio_to);
        const bool is_new = ratio_to(*nearest) > alike_ratio && known.size() <= most_periods;
        every = is_new ? known.emplace_back(every) : *nearest;
      }
    }
  }
}

}  // namespace orrery::calibrate::infer
