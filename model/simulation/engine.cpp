#include "model/simulation/engine.hpp"

#include <algorithm>

namespace orrery::model {
namespace {

/// SimGrid takes any number of transfers up to this, and more if links are contended.
constexpr std::size_t few_transfers = 1'000;

/// Its time grows with the transfers times those in flight. This much takes it about half a second.
constexpr double most_sharing_work = 3e6;

double sharing_work(const Schedule& schedule, const Execution& queued) {
  const auto transfers = static_cast<double>(schedule.transfers().size());
  constexpr double work_of_one = 100;
  if (transfers * work_of_one > most_sharing_work) return transfers * work_of_one;
  std::vector<std::pair<double, int>> changes;
  for (Op op = 0; op < schedule.size(); ++op) {
    if (schedule[op].transfer < 0) continue;
    changes.emplace_back(queued.timings[op].start_seconds, 1);
    changes.emplace_back(queued.timings[op].end_seconds, -1);
  }
  std::ranges::sort(changes);
  double in_flight = 0;
  double work = 0;
  for (const auto& [seconds, change] : changes) work += (in_flight += change) + work_of_one / 2;
  return work;
}

/// A wait for a link that is shorter than this share of a step cannot matter.
constexpr double negligible_queue = 1e-3;

}  // namespace

Execution execute(const Schedule& schedule, Network& network, long exchanges, Sharing& sharing) {
  if (sharing == Sharing::automatic && schedule.transfers().size() > few_transfers) {
    Execution queued = execute_with_link_queues(schedule);
    const double seconds = std::ranges::max(queued.timings, {}, &Timing::end_seconds).end_seconds;
    if (queued.longest_queue_seconds <
            negligible_queue * seconds / static_cast<double>(exchanges) ||
        sharing_work(schedule, queued) > most_sharing_work) {
      sharing = Sharing::link_queues;
      return queued;
    }
  }
  if (sharing == Sharing::link_queues) return execute_with_link_queues(schedule);
  sharing = Sharing::simgrid;
  return execute_on_simgrid(schedule, network);
}

}  // namespace orrery::model
