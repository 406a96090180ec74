#include "model/replay/replay.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/replay/lowering.hpp"
#include "model/schedule/timeline.hpp"
#include "model/simulation/attribution.hpp"

namespace orrery::model {
namespace {

/// A larger collective is folded as in any prediction.
constexpr long operations_a_collective = 100'000;

double end_seconds(Op op, const Execution& execution) { return execution.timings[op].end_seconds; }

void add_path_to(Op last, const Job& job, const Execution& execution, CriticalPath& total) {
  CriticalPath path{.seconds = end_seconds(last, execution), .amounts = job.schedule.amounts};
  for (Op op = last; op != no_op; op = predecessor_of(op, execution))
    add_terms(path, op, 1, job.schedule, execution);
  total.add(path, 1);
}

std::vector<SiteTime> site_times(
    const recording::Recording& recording,
    const std::vector<std::unordered_map<std::int32_t, double>>& by_rank) {
  std::vector<SiteTime> sites(recording.sites.size());
  for (long rank = 0; rank < recording.rank_count(); ++rank) {
    for (const recording::Event& event : recording.ranks[rank].events)
      sites[event.site].calls += event.continues ? 0 : 1;
    for (const auto& [index, seconds] : by_rank[rank]) {
      SiteTime& site = sites[index];
      site.seconds += seconds;
      if (seconds <= site.longest_seconds) continue;
      site.longest_seconds = seconds;
      site.longest_rank = rank;
    }
  }
  return sites;
}

}  // namespace

scenarios::Run replayed_run(long ranks, long ranks_per_node) {
  static const scenarios::Application recorded({.name = "recording"});
  return {.workload = &recorded,
          .nodes = (ranks - 1) / ranks_per_node + 1,
          .ranks_per_node = ranks_per_node,
          .workers_per_node = ranks_per_node,
          .steps = 1,
          .grid = {ranks, 0, 0}};
}

ReplayOutcome simulate_replay(CostModel model, Network& network, const Replay& replay,
                              const recording::Matching& matching) {
  const scenarios::Run run = model.resolved(replay.run);
  const std::size_t ranks = replay.recording.ranks.size();
  ReplayOutcome result{.outcome = {}, .ranks = std::vector<RankTime>(ranks), .sites = {}};
  std::vector<std::unordered_map<std::int32_t, double>> site_seconds(ranks);
  std::vector<double> delays_seconds(ranks);
  std::set<AlgorithmInUse> algorithms;
  Timeline timeline;
  CriticalPath total;
  for (ReplayLowering lowering(replay, matching); !lowering.has_ended();) {
    Job job(model, network, run, replay.seed);
    job.call_operations = operations_a_collective;
    const mpi::PerRank last = lowering.fill(job, delays_seconds);
    const Execution execution = execute_with_fair_sharing(job.schedule);
    if (replay.with_timeline && timeline.spans.empty())
      timeline = timeline_of(job.schedule, execution);
    algorithms.merge(job.algorithms);
    // The next schedule's clock starts when the first rank leaves this one.
    const auto [first, latest] =
        std::ranges::minmax(last, {}, [&](Op op) { return end_seconds(op, execution); });
    add_path_to(lowering.has_ended() ? latest : first, job, execution, total);
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      delays_seconds[rank] = end_seconds(last[rank], execution) - end_seconds(first, execution);
      result.ranks[rank].computing_seconds += lowering.computing_seconds()[rank];
    }
    for (const auto& [rank, site, entered, left] : lowering.stays()) {
      const double seconds = end_seconds(left, execution) - end_seconds(entered, execution);
      result.ranks[rank].in_mpi_seconds += seconds;
      site_seconds[rank][site] += seconds;
    }
  }
  // Even a program that does nothing must take some time.
  if (total.seconds == 0) total.add(Cost(no_parameter, Part::overhead, 1e-9));
  result.outcome = attribute(total, model.parameters, std::ssize(result.ranks), false);
  result.outcome.method = "replay";
  result.outcome.algorithms.assign(algorithms.begin(), algorithms.end());
  result.outcome.timeline = {fmt::format("predicted (replay): {}", replay.recording.name),
                             std::move(timeline.spans)};
  result.sites = site_times(replay.recording, site_seconds);
  return result;
}

}  // namespace orrery::model
