#include "questions/replay.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/costs/transfer_costs.hpp"
#include "model/simulation/outcome_json.hpp"
#include "support/process.hpp"
#include "support/wording.hpp"

namespace orrery::model {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankTime, computing_seconds, in_mpi_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SiteTime, calls, seconds, longest_seconds, longest_rank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplayOutcome, outcome, ranks, sites)

namespace {

using recording::Clock;

/// Assumed standard deviations of the log of a recording's computing time, from run to run.
constexpr double own_cores_sd = 0.05;
constexpr double shared_cores_sd = 0.15;

/// A platform can be loaded only once in a process.
template <class Work>
auto with_network(const platforms::Platform& platform, const Work& work) {
  const ProcessResult result = run_forked([&] {
    Network network(platform, Network::Routing::quick);
    std::string bytes;
    nlohmann::json::to_cbor(work(network), bytes);
    return bytes;
  });
  return nlohmann::json::from_cbor(output_of(result, "the replay"))
      .template get<std::invoke_result_t<Work, Network&>>();
}

double eager_bytes(CostModel costs) { return TransferCosts(costs).eager_bytes(); }

/// The time is convex and piecewise linear in the factor by which the links are worse, so the
/// secant method needs few trials. `share` is the fraction of the time known to grow with that
/// factor.
Tolerance search(double seconds, double share,
                 const std::function<double(double)>& seconds_when_worse) {
  constexpr double worst = 1e6;
  constexpr int most_trials = 14;
  constexpr double accuracy = 0.02 * tolerated_slowdown;
  Tolerance tolerance;
  std::pair<double, double> below(1, -tolerated_slowdown);
  std::optional<std::pair<double, double>> above;
  double worse = 1 + tolerated_slowdown / std::max(share, 1 / worst);
  for (int trial = 0; trial < most_trials; ++trial) {
    const double excess =
        tolerance.trials.emplace_back(worse, seconds_when_worse(worse)).second / seconds - 1 -
        tolerated_slowdown;
    if (std::abs(excess) <= accuracy) break;
    if (excess < 0 && worse >= worst) return tolerance;
    // Halving the retained end's value keeps the secant from creeping up from one side.
    if (excess < 0 && above) above->second /= 2;
    (excess < 0 ? below : above.emplace()) = {worse, excess};
    const auto [far, far_excess] = above.value_or(std::pair(1.0, -tolerated_slowdown));
    const double slope = (far_excess - below.second) / (far - below.first);
    worse = std::min(slope > 0 ? below.first - below.second / slope : 10 * worse, worst);
  }
  tolerance.factor = worse;
  return tolerance;
}

}  // namespace

ReplayQuestions::ReplayQuestions(const Model& model, const platforms::Platform& platform,
                                 const Replay& replay)
    : model_(model),
      platform_(platform.grown_to(static_cast<int>(nodes_needed(replay.run, platform)))),
      was_grown_(platform_.nodes().size() > platform.nodes().size()),
      replay_(replay),
      matching_(match(replay.recording, eager_bytes(model.costs))) {}

ReplayOutcome ReplayQuestions::simulate_on(const platforms::Platform& platform,
                                           bool with_timeline) const {
  Replay replay = replay_;
  replay.with_timeline = with_timeline;
  return with_network(platform, [&](Network& network) {
    return simulate_replay(model_.costs, network, replay, matching_);
  });
}

ReplayPrediction ReplayQuestions::predict() const {
  auto [outcome, ranks, sites] = simulate_on(platform_, replay_.with_timeline);
  const auto seconds_of = [&parts = outcome.part_seconds](Part part) {
    return parts[static_cast<std::size_t>(part)];
  };
  const double computing_share =
      (seconds_of(Part::kernel) + seconds_of(Part::waiting)) / outcome.seconds;
  const double noise_sd =
      computing_share * (replay_.recording.clock == Clock::wall ? own_cores_sd : shared_cores_sd);
  calibrate::Evidence evidence{.faster_noise_sd = noise_sd, .slower_noise_sd = noise_sd};
  for (const Observation& observation : model_.observations)
    evidence.measured_nodes = std::max(evidence.measured_nodes, observation.run.nodes);
  evidence.doublings =
      calibrate::doublings_past({std::max(evidence.measured_nodes, 1L)}, {replay_.run.nodes});
  calibrate::Draws draws(model_);
  Prediction prediction = prediction_from(model_, draws, replay_.run, evidence, std::move(outcome));
  std::vector<std::string>& warnings = prediction.warnings;
  if (model_.costs.parameters.all().empty()) {
    warnings = {
        "there is no model, so what MPI adds to the platform's figures is assumed; give --model"};
  }
  std::ranges::move(replay_.recording.warnings(), std::back_inserter(warnings));
  if (was_grown_) {
    warnings.push_back(
        fmt::format("the platform was grown to {} nodes, keeping its links and oversubscription",
                    platform_.nodes().size()));
  }
  if (matching_.buffered_messages > 0) {
    warnings.push_back(
        fmt::format("the program deadlocks unless MPI buffers {} above mpi.eager_limit; "
                    "the replay buffers them",
                    counted(matching_.buffered_messages, "message")));
  }
  if (matching_.unreceived_messages > 0)
    warnings.push_back("no rank receives " +
                       counted(matching_.unreceived_messages, "sent message"));
  return {std::move(prediction), std::move(ranks), std::move(sites)};
}

double ReplayQuestions::seconds_with(std::string_view key, double factor) const {
  return simulate_on(platform_.with(key, fmt::format("{:.9f}x", factor)), false).outcome.seconds;
}

std::optional<Tolerances> ReplayQuestions::tolerances(const Prediction& prediction) const {
  if (replay_.run.nodes == 1) return std::nullopt;
  const Outcome& outcome = prediction.outcome;
  const auto share_of = [&](Part part) {
    return outcome.part_seconds[static_cast<std::size_t>(part)] / outcome.seconds;
  };
  Tolerances found{search(outcome.seconds, share_of(Part::latency),
                          [&](double worse) { return seconds_with("latency", worse); }),
                   search(outcome.seconds, share_of(Part::bandwidth),
                          [&](double worse) { return seconds_with("bandwidth", 1 / worse); })};
  if (found.bandwidth.factor) found.bandwidth.factor = 1 / *found.bandwidth.factor;
  for (auto& [factor, seconds] : found.bandwidth.trials) factor = 1 / factor;
  std::tie(found.latency.present, found.bandwidth.present) =
      with_network(platform_, [&](Network& network) {
        const std::vector<long> hosts = platform_.allocation(replay_.run.nodes);
        const Route& route = network.route(hosts.front(), hosts.back());
        return std::pair(route.latency_seconds, route.bytes_per_second);
      });
  return found;
}

}  // namespace orrery::model
