#include "calibrate/infer/draft.hpp"

#include <algorithm>

#include "support/require.hpp"

namespace orrery::calibrate::infer {
namespace {

using recording::StepLength;

std::vector<SteppedRun> runs_with(std::span<const Source> sources, StepLength length) {
  std::vector<SteppedRun> runs;
  for (const Source& source : sources) {
    std::optional<recording::Loop> loop =
        find_loop(*source.recording, length, runs.empty() ? nullptr : &runs.front().loop);
    require(loop.has_value(),
            "{} has no step: no loop with MPI calls in it both computes and goes round {} times or "
            "more; record more steps",
            source.recording->name, recording::least_steps);
    runs.push_back(split_into_steps(source, std::move(loop.value())));
  }
  align_cadences(runs);
  return runs;
}

SiteSet sending_sites(std::span<const SteppedRun> runs) {
  SiteSet sites;
  for (const SteppedRun& run : runs) {
    for (const Actions& actions : run.actions) {
      for (const Action& action : actions) {
        if (std::ssize(run.recording->communicators[action.communicator]) <
                run.recording->rank_count() ||
            action.is_message() || action.operation == Operation::gather)
          sites.insert(run.recording->sites[action.site].hash);
      }
    }
  }
  return sites;
}

/// Leaves out the sites that fit no pattern or formula, until the others all do.
Draft draft_with(std::vector<SteppedRun> runs, Patterns patterns) {
  Draft draft{std::move(runs)};
  SiteSet irregular = patterns == Patterns::ignored ? sending_sites(draft.runs) : SiteSet();
  do {
    for (SteppedRun& run : draft.runs) run.leave_out(irregular);
    draft.arrangement = find_arrangement(draft.runs);
    irregular = draft.arrangement.strays;
    if (!irregular.empty()) continue;
    std::vector<Sample> places;
    for (const SteppedRun& run : draft.runs)
      places.push_back({run.source->sizes, draft.arrangement.grids[places.size()].sides});
    draft.written = write_description(draft.runs, draft.arrangement, places);
    irregular = draft.written.findings.misfits;
  } while (!irregular.empty());
  return draft;
}

}  // namespace

std::string Draft::grid_of(std::size_t run) const {
  Triple sides = arrangement.grids[run].sides;
  std::fill(sides.begin() + arrangement.axes, sides.end(), 0);
  return scenarios::sides_text(sides);
}

// It takes the shortest step, unless a longer one makes the recordings more alike.
Draft draft_of(std::span<const Source> sources, Patterns patterns) {
  const auto steps_differ = [](std::span<const SteppedRun> runs) {
    return std::ranges::count(runs, runs.front().steps, &SteppedRun::steps) < std::ssize(runs);
  };
  Draft best = draft_with(runs_with(sources, StepLength::shortest), patterns);
  std::set<long> tried{best.runs.front().steps};
  for (const StepLength length :
       {StepLength::between_collectives, StepLength::between_rare_collectives}) {
    if (!steps_differ(best.runs) && best.written.findings.caveats.empty()) break;
    std::vector<SteppedRun> runs = runs_with(sources, length);
    const bool is_steadier = steps_differ(best.runs) && !steps_differ(runs);
    if (!tried.insert(runs.front().steps).second ||
        (!is_steadier && !steps_differ(best.runs) && steps_differ(runs)))
      continue;
    Draft draft = draft_with(std::move(runs), patterns);
    if (is_steadier ||
        (draft.written.findings.caveats.empty() && !best.written.findings.caveats.empty()))
      best = std::move(draft);
  }
  return best;
}

}  // namespace orrery::calibrate::infer
