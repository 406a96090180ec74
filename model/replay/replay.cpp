#include "model/replay/replay.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/costs/transfer_costs.hpp"
#include "model/replay/lowering.hpp"
#include "model/schedule/loads.hpp"
#include "model/schedule/timeline.hpp"
#include "model/simulation/attribution.hpp"
#include "scenarios/applications/collectives.hpp"
#include "support/require.hpp"

namespace orrery::model {
namespace {

/// A larger collective is folded as in any prediction.
constexpr long operations_a_collective = 100'000;

/// Assumed: nine in ten cores are within a factor of two of the speed that is assumed for them.
constexpr double unstated_speed_log_sd = 0.4;

double end_seconds(Op op, const Execution& execution) { return execution.timings[op].end_seconds; }

void add_path_to(Op last, const Job& job, const Execution& execution, CriticalPath& total) {
  CriticalPath path{.seconds = end_seconds(last, execution), .amounts = job.schedule.amounts};
  for (Op op = last; op != no_op; op = predecessor_of(op, execution))
    add_terms(path, op, 1, job.schedule, execution);
  total.add(path, 1);
}

/// Call stacks that end in the same call are added up.
std::vector<CallTime> call_times(
    const recording::Recording& recording,
    const std::vector<std::unordered_map<std::int32_t, double>>& by_rank) {
  std::vector<CallTime> calls;
  std::map<std::string, std::size_t> positions;
  std::vector<std::size_t> of_site;
  for (std::int32_t site = 0; site < std::ssize(recording.sites); ++site) {
    const auto [entry, is_new] = positions.emplace(recording.site_name(site), calls.size());
    if (is_new) calls.push_back({entry->first});
    of_site.push_back(entry->second);
  }
  for (long rank = 0; rank < recording.rank_count(); ++rank) {
    for (const recording::Event& event : recording.ranks[rank].events)
      calls[of_site[event.site]].calls += event.continues ? 0 : 1;
    std::map<std::size_t, double> own_seconds;
    for (const auto& [site, seconds] : by_rank[rank]) own_seconds[of_site[site]] += seconds;
    for (const auto& [position, seconds] : own_seconds) {
      CallTime& call = calls[position];
      call.seconds += seconds;
      if (seconds > call.longest_seconds)
        std::tie(call.longest_seconds, call.longest_rank) = std::pair(seconds, rank);
    }
  }
  std::erase_if(calls, [](const CallTime& call) { return call.seconds <= 0; });
  return calls;
}

}  // namespace

const recording::Matching& matching_of(const scenarios::Run& run, CostModel model) {
  return recording::RecordedApplication::of(run).matching(TransferCosts(model).eager_bytes());
}

void check_replayable(const scenarios::Run& run, const platforms::Platform& platform) {
  const long cores = platform.nodes().front().cores;
  require(run.ranks_per_node <= cores,
          "impossible layout: {0} ranks a node are more than the platform's {1} cores; use fewer, "
          "or give the platform cores={0}",
          run.ranks_per_node, cores);
  platform.require_routes(run.nodes);
}

Outcome simulate_replay(CostModel& model, Network& network, const scenarios::Run& run,
                        const Fidelity& fidelity) {
  const auto& subject = recording::RecordedApplication::of(run);
  const Replay replay{subject.recording, run[scenarios::arguments::library],
                      subject.core_flops_per_second};
  const std::size_t ranks = replay.recording.ranks.size();
  std::vector<RankTime> rank_times;
  while (rank_times.size() < ranks)
    rank_times.push_back({.rank = std::ssize(rank_times), .share = 1 / static_cast<double>(ranks)});
  Sharing sharing = fidelity.sharing;
  std::vector<std::unordered_map<std::int32_t, double>> site_seconds(ranks);
  std::vector<double> delays_seconds(ranks);
  std::set<AlgorithmInUse> algorithms;
  Timeline timeline;
  CriticalPath total;
  for (ReplayLowering lowering(replay, matching_of(run, model)); !lowering.has_ended();) {
    Job job(model, network, run, fidelity.seed);
    if (fidelity.operations) job.call_operations = operations_a_collective;
    if (fidelity.ideal_network) job.schedule.keep_to_computing();
    const mpi::PerRank last = lowering.fill(job, delays_seconds);
    Execution execution;
    if (sharing != Sharing::simgrid) execution = execute_with_fair_sharing(job.schedule);
    // The first schedule of many says nothing about how long SimGrid would take for them all.
    if (sharing == Sharing::automatic) {
      sharing =
          lowering.has_ended() && simgrid_seconds(job.schedule, execution) <= most_simgrid_seconds
              ? Sharing::simgrid
              : Sharing::fair;
    }
    if (sharing == Sharing::simgrid) execution = execute_on_simgrid(job.schedule, network);
    if (fidelity.with_timeline && timeline.spans.empty())
      timeline = timeline_of(job.schedule, execution);
    algorithms.merge(job.algorithms);
    // The next schedule's clock starts when the first rank leaves this one.
    const auto [first, latest] =
        std::ranges::minmax(last, {}, [&](Op op) { return end_seconds(op, execution); });
    add_path_to(lowering.has_ended() ? latest : first, job, execution, total);
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      delays_seconds[rank] = end_seconds(last[rank], execution) - end_seconds(first, execution);
      rank_times[rank].computing_seconds += lowering.computing_seconds()[rank];
    }
    for (const auto& [rank, site, entered, left] : lowering.stays()) {
      const double seconds = end_seconds(left, execution) - end_seconds(entered, execution);
      rank_times[rank].in_mpi_seconds += seconds;
      site_seconds[rank][site] += seconds;
    }
  }
  // Even a program that does nothing must take some time.
  if (total.seconds == 0) total.add(Cost(no_parameter, Part::overhead, 1e-9));
  Outcome outcome = attribute(total, model.parameters, run.ranks(), false);
  // As a parameter, the doubt about that speed widens an interval but cancels in a ratio.
  if (!subject.is_speed_stated)
    outcome.influences.push_back(
        {{"recording.core_speed", "flop/s", replay.core_flops_per_second, unstated_speed_log_sd},
         total.part_seconds[static_cast<std::size_t>(Part::kernel)]});
  outcome.method = sharing == Sharing::fair ? "fair sharing; replay" : "simgrid; replay";
  outcome.algorithms.assign(algorithms.begin(), algorithms.end());
  outcome.timeline = {fmt::format("predicted ({}): {}", outcome.method, replay.recording.name),
                      std::move(timeline.spans)};
  outcome.ranks = std::move(rank_times);
  outcome.calls = call_times(replay.recording, site_seconds);
  return outcome;
}

}  // namespace orrery::model
