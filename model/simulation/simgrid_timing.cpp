#include "model/simulation/simgrid_timing.hpp"

#include "model/schedule/loads.hpp"

namespace orrery::model {
namespace {

/// On more nodes than this, SimGrid gets a tenth of its time, and no smaller foldings.
constexpr long most_simgrid_nodes = 256;

/// Ranks that mostly wait for busy links can drift apart in ways that hang on rounding, so that
/// only SimGrid itself gives SimGrid's time. It may then take longer, for a run that is not folded
/// or on which the two solvers disagree.
constexpr double contended_share = 0.5;
constexpr double most_contended_seconds = 1.5;

/// A smaller folding may be timed in place of the checked one if it is this close to it. If it is
/// very close, no other is tried.
constexpr double close_enough = 0.2;
constexpr double very_close = 0.005;

/// If the solvers differ by more on a smaller folding, that says nothing about the checked one.
constexpr double most_disagreement = 0.02;

/// The closest of the `smaller` foldings that SimGrid can time, if it is close enough.
std::optional<Trial> closest_to(const Trial& checked, const std::vector<Folding>& smaller,
                                Trials& trials, double seconds) {
  constexpr double last_chance_factor = 5;
  std::optional<Trial> best;
  for (const Folding& folding : smaller) {
    Trial trial = trials.run(folding, Sharing::fair, false);
    // The smallest is the last chance, and so may take longer.
    const double most_seconds = best ? seconds : last_chance_factor * seconds;
    if (trial.simgrid_seconds > most_seconds || trial.operations > checked.operations) break;
    if (!best || trial.distance_to(checked) < std::max(best->distance_to(checked), very_close))
      best = std::move(trial);
    // Where links are shared, a larger folding averages out what hangs on rounding.
    if (best->distance_to(checked) <= very_close &&
        checked.share_of(Part::bandwidth) < contended_share / 5)
      break;
  }
  return best && best->distance_to(checked) <= close_enough ? best : std::nullopt;
}

/// Has SimGrid time a folding that fair sharing has timed. What that folding leaves out of the
/// checked one, fair sharing has measured, and the checked one's parts are scaled to the result.
void adopt_simgrids_time(Trials& trials, const Trial& folded, Trial& checked) {
  const Trial timed = trials.run(folded.folding, Sharing::simgrid, false);
  const double disagreement = &folded == &checked ? 0 : timed.distance_to(folded);
  if (disagreement > very_close && checked.simgrid_seconds <= most_contended_seconds)
    return adopt_simgrids_time(trials, checked, checked);
  if (disagreement > most_disagreement) return;
  checked.doubt += disagreement;
  if (folded.path.seconds > 0) {
    checked.correction = checked.path.seconds / folded.path.seconds - 1;
    const double change = timed.path.seconds / folded.path.seconds - 1;
    CriticalPath path = checked.path;
    path.amounts = {};
    path.load_seconds = path.worker_seconds = {};
    checked.path.add(path, change);
    for (CriticalPath& phase : checked.phases) phase.add(CriticalPath(phase), change);
  }
  checked.folding = timed.folding;
  checked.folds = timed.folds;
  checked.sharing = Sharing::simgrid;
}

}  // namespace

void time_on_simgrid(Trials& trials, Trial& checked,
                     const std::function<std::vector<Folding>()>& smaller) {
  if (trials.fidelity.sharing == Sharing::fair) return;
  const bool is_large = trials.resolved.nodes > most_simgrid_nodes;
  const bool is_delicate = checked.is_whole && checked.is_contended &&
                           checked.share_of(Part::bandwidth) > contended_share;
  const double seconds = is_large      ? most_simgrid_seconds / 10
                         : is_delicate ? most_contended_seconds
                                       : most_simgrid_seconds;
  if (checked.simgrid_seconds <= seconds) return adopt_simgrids_time(trials, checked, checked);
  if (is_large) return;
  if (const auto closest = closest_to(checked, smaller(), trials, most_simgrid_seconds))
    adopt_simgrids_time(trials, *closest, checked);
}

}  // namespace orrery::model
