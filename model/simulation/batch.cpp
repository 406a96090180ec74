#include "model/simulation/batch.hpp"

#include <algorithm>
#include <map>

#include "model/simulation/ideal.hpp"
#include "model/simulation/outcome_json.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"

namespace orrery::model {
namespace {

/// Runs that one child simulates on one loaded platform.
struct Batch {
  long nodes;
  std::vector<std::size_t> runs;
};

/// The largest first, so that the cores finish together.
std::vector<Batch> batches_of(std::span<const scenarios::Run> runs,
                              const platforms::Platform& platform) {
  std::map<long, std::vector<std::size_t>, std::greater<>> by_nodes;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    by_nodes[std::max(nodes_needed(runs[i], platform), std::ssize(platform.nodes()))].push_back(i);
  }
  std::vector<Batch> batches;
  for (const auto& [nodes, indices] : by_nodes) {
    const std::size_t count =
        std::min(indices.size(), std::max(usable_cores(), indices.size() / 16));
    batches.insert(batches.end(), count, {nodes, {}});
    for (std::size_t i = 0; i < indices.size(); ++i)
      batches[batches.size() - 1 - i % count].runs.push_back(indices[i]);
  }
  return batches;
}

}  // namespace

std::vector<Outcome> simulate_all(const CostModel& model, const platforms::Platform& platform,
                                  std::span<const scenarios::Run> runs, const Fidelity& fidelity) {
  // More at once would be quicker on a large machine, but each may take a gigabyte.
  constexpr std::size_t most_at_once = 8;
  std::vector<Outcome> outcomes(runs.size());
  if (std::ranges::all_of(runs, &scenarios::Run::is_timings_alone)) {
    for (std::size_t i = 0; i < runs.size(); ++i) outcomes[i] = simulate_ideal(model, runs[i]);
    return outcomes;
  }
  const std::vector<Batch> batches = batches_of(runs, platform);
  Progress progress("simulating", runs.size());
  const auto work = [&](std::size_t index) {
    Network network(
        platform.grown_to(static_cast<int>(batches[index].nodes)),
        fidelity.sharing == Sharing::simgrid ? Network::Routing::simgrid : Network::Routing::quick);
    std::vector<Outcome> results;
    for (const std::size_t run : batches[index].runs)
      results.push_back(simulate(model, network, runs[run], fidelity));
    std::string bytes;
    nlohmann::json::to_cbor(results, bytes);
    return bytes;
  };
  run_forked(batches.size(), std::min(usable_cores(), most_at_once), work,
             [&](std::size_t index, const ProcessResult& result) {
               auto results = nlohmann::json::from_cbor(output_of(result, "the simulation"))
                                  .get<std::vector<Outcome>>();
               for (std::size_t i = 0; i < results.size(); ++i)
                 outcomes[batches[index].runs[i]] = std::move(results[i]);
               progress.advance(results.size());
             });
  return outcomes;
}

}  // namespace orrery::model
