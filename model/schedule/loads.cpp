#include "model/schedule/loads.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "support/random.hpp"

namespace orrery::model {
namespace {

/// The load on one resource or link, which involves only a few parameters.
class Load {
 public:
  void add(ParameterId parameter, double seconds) {
    const auto known = std::ranges::find(parts_, parameter, &Entry::first);
    (known == parts_.end() ? parts_.emplace_back(parameter, 0) : *known).second += seconds;
    seconds_ += seconds;
  }

  double seconds() const { return seconds_; }

  void raise(std::vector<double>& largest_seconds) const {
    for (const auto& [parameter, seconds] : parts_) {
      if (parameter >= largest_seconds.size()) largest_seconds.resize(parameter + 1);
      largest_seconds[parameter] = std::max(largest_seconds[parameter], seconds);
    }
  }

 private:
  using Entry = std::pair<ParameterId, double>;

  std::vector<Entry> parts_;
  double seconds_ = 0;
};

struct Flow {
  double start_seconds;
  double end_seconds;
  const Route* route;
};

/// The number of flows that are linked to this one through shared links, half way through it.
double connected_to(const Flow& own, std::span<const Flow> flows) {
  const double seconds = (own.start_seconds + own.end_seconds) / 2;
  std::unordered_map<const Link*, std::vector<const Flow*>> on_link;
  for (const Flow& flow : flows) {
    if (flow.start_seconds > seconds || flow.end_seconds < seconds) continue;
    for (const Link* link : flow.route->links) {
      if (link->shared) on_link[link].push_back(&flow);
    }
  }
  std::unordered_set<const Flow*> found{&own};
  for (std::vector<const Flow*> open{&own}; !open.empty();) {
    const Route& route = *open.back()->route;
    open.pop_back();
    for (const Link* link : route.links) {
      for (const Flow* flow : std::exchange(on_link[link], {})) {
        if (found.insert(flow).second) open.push_back(flow);
      }
    }
  }
  return static_cast<double>(found.size());
}

}  // namespace

std::vector<double> loads_of(std::span<const double> weights, const Schedule& schedule,
                             const Execution& execution) {
  std::vector<Load> resources(schedule.servers().size());
  std::unordered_map<const Link*, Load> links;
  std::size_t step = 0;
  for (Op op = 0; op < schedule.step_ends()[weights.size() - 1].end; ++op) {
    while (op >= schedule.step_ends()[step].end) ++step;
    if (schedule[op].is_alternative) continue;
    if (schedule[op].transfer >= 0) {
      const Schedule::Transfer& transfer = schedule.transfers()[schedule[op].transfer];
      if (transfer.route->is_inside_node) continue;
      // A trunk's bandwidth is no limit of the hardware.
      const std::span all(transfer.route->links);
      const double bytes = weights[step] * transfer.link_bytes *
                           (transfer.route->is_bound_by_trunk ? 1 - transfer.contention_share : 1);
      for (const Link* link : all.first(all.size() - transfer.route->trunks)) {
        if (link->shared) links[link].add(transfer.efficiency, bytes / link->bytes_per_second);
      }
      continue;
    }
    const Op performed = execution.performed(op);
    const Resource resource = schedule[performed].resource;
    if (resource == no_resource) continue;
    const auto servers = static_cast<double>(schedule.servers()[resource]);
    for (const Term& term : schedule.terms_of(performed)) {
      // GPU underfill does not count as load, since more work would fit into that time.
      if (term.part != Part::shared && term.part != Part::underfill &&
          term.parameter != no_parameter)
        resources[resource].add(term.parameter, weights[step] * term.seconds / servers);
    }
  }
  std::vector<double> largest_seconds;
  for (const Load& load : resources) load.raise(largest_seconds);
  // Break ties by the link's index, since the map's order differs from run to run.
  const auto busiest = std::ranges::max_element(links, {}, [](const auto& entry) {
    return std::pair(entry.second.seconds(), entry.first->index);
  });
  if (busiest != links.end()) busiest->second.raise(largest_seconds);
  return largest_seconds;
}

double simgrid_seconds(const Schedule& schedule, const Execution& execution) {
  // Measured on one core, for an operation, a transfer, and each other that SimGrid solves for with
  // it.
  constexpr double operation_seconds = 0.3e-6;
  constexpr double transfer_seconds = 15e-6;
  constexpr double rival_seconds = 0.25e-6;
  constexpr long samples = 16;
  constexpr std::size_t surely_too_many = 200'000;
  std::vector<Flow> flows;
  for (Op op = 0; op < schedule.size(); ++op) {
    if (schedule[op].transfer < 0) continue;
    const Route* route = schedule.transfers()[schedule[op].transfer].route;
    const Timing& timing = execution.timings[op];
    if (!route->is_inside_node)
      flows.push_back({timing.start_seconds + schedule[op].seconds, timing.end_seconds, route});
    if (flows.size() == surely_too_many) return INFINITY;
  }
  double rivals = 0;
  for (long sample = 0; sample < samples && !flows.empty(); ++sample)
    rivals += connected_to(flows[hashed({sample}) % flows.size()], flows) / samples;
  return operation_seconds * schedule.size() +
         static_cast<double>(flows.size()) * (transfer_seconds + rival_seconds * rivals);
}

}  // namespace orrery::model
