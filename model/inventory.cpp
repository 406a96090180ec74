#include "model/inventory.hpp"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "model/mpi/phases.hpp"
#include "model/simulation/simulate.hpp"
#include "platforms/generate.hpp"

namespace orrery::model {
namespace {

using namespace scenarios;

/// The bytes that a rank sends in one visit, if it has all its neighbours.
double buffer_bytes(const Exchanging& exchanging) {
  double bytes = 0;
  for (const auto& stage : exchanging.stages) {
    for (const Neighbour& neighbour : stage) bytes += neighbour.bytes.largest();
  }
  return bytes;
}

}  // namespace

std::vector<PhaseInventory> inventory_of(const Run& asked) {
  // The messages are the same on any platform that is large enough for the run.
  const std::string workers = std::to_string(asked.workers_per_node);
  Network network(
      platforms::new_platform(
          {{"nodes", std::to_string(asked.nodes)}, {"cores", workers}, {"gpus", workers}}),
      Network::Routing::quick);
  check_simulable(asked, network.platform(), {});
  CostModel model = CostModel::assumed_for(network.platform());
  const Run run = model.resolved(asked);
  const std::unique_ptr<Phases> phases = run.workload->phases(run);
  // Folded nodes still count the messages of all.
  Job job(model, network, run, std::nullopt, Window{1, run.nodes});
  job.call_operations = default_operations;

  std::vector<PhaseInventory> inventory;
  const auto named = [&](const std::string& name) -> PhaseInventory& {
    const auto known = std::ranges::find(inventory, name, &PhaseInventory::name);
    return known == inventory.end() ? inventory.emplace_back(name) : *known;
  };
  const std::vector<std::string>& names = run.workload->traits().phases;
  for (const std::string& name : names) named(name);
  std::map<std::string, std::set<std::string>> kinds;
  for (const auto& [number, count] : phases->step_classes()) {
    const PhasedStep step = phases->step(number);
    const std::vector<long> visits = step.visits();
    for (std::size_t index = 0; index < visits.size(); ++index) {
      const Activity& activity = step.activities[index];
      PhaseInventory& phase = named(names[activity.phase]);
      const double times = count * static_cast<double>(visits[index]);
      std::set<std::string>& own_kinds = kinds[phase.name];
      Amounts amounts;
      double memory_bytes = 0;
      if (const auto* computing = std::get_if<Computing>(&activity.what)) {
        own_kinds.insert("computing");
        phase.units += times * computing->units.mean() * static_cast<double>(run.ranks());
        memory_bytes = step.memory_bytes.largest();
      } else if (const auto* exchanging = std::get_if<Exchanging>(&activity.what)) {
        own_kinds.insert(exchanging->is_by_rank    ? "partners"
                         : exchanging->sends_empty ? "shift"
                                                   : "halo");
        amounts = mpi::amounts_of(job, *phases, step, static_cast<int>(index));
        memory_bytes = buffer_bytes(*exchanging);
        phase.visits += times * static_cast<double>(exchanging->rounds - 1);
      } else {
        const auto& collecting = std::get<Collecting>(activity.what);
        own_kinds.emplace(name_of(collecting.kind));
        amounts = mpi::amounts_of(job, *phases, step, static_cast<int>(index));
        memory_bytes = static_cast<double>(
            vector_size(collecting.kind, collecting.bytes, collecting.members(phases->grid())));
      }
      phase.visits += times;
      phase.messages += times * amounts.messages;
      phase.message_bytes += times * amounts.message_bytes;
      phase.memory_bytes = std::max(phase.memory_bytes, memory_bytes);
    }
  }
  for (PhaseInventory& phase : inventory)
    phase.kind = fmt::to_string(fmt::join(kinds[phase.name], " and "));
  return inventory;
}

}  // namespace orrery::model
