#include "model/schedule/loads.hpp"

#include <algorithm>
#include <unordered_map>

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

double simgrid_seconds(const Schedule& schedule, const Execution& execution, long groups) {
  // Measured on one core, for a transfer and for each other that is in flight with it.
  constexpr double transfer_seconds = 15e-6;
  constexpr double rival_seconds = 0.15e-6;
  constexpr std::size_t surely_too_many = 200'000;
  if (schedule.transfers().size() > surely_too_many) return transfer_seconds * surely_too_many;
  std::vector<std::pair<double, int>> changes;
  for (Op op = 0; op < schedule.size(); ++op) {
    if (schedule[op].transfer < 0 ||
        schedule.transfers()[schedule[op].transfer].route->is_inside_node)
      continue;
    changes.emplace_back(execution.timings[op].start_seconds + schedule[op].seconds, 1);
    changes.emplace_back(execution.timings[op].end_seconds, -1);
  }
  std::ranges::sort(changes);
  double seconds = 0;
  for (double in_flight = 0; const auto& [when, change] : changes) {
    in_flight += change;
    if (change > 0)
      seconds += transfer_seconds + rival_seconds * in_flight / static_cast<double>(groups);
  }
  return seconds;
}

bool links_are_nearly_idle(const Schedule& schedule) {
  constexpr double negligible_share = 0.003;
  std::vector<double> resource_seconds(schedule.servers().size());
  double least_seconds = 0;
  for (Op op = 0; op < schedule.size(); ++op) {
    const Schedule::Operation& operation = schedule[op];
    if (operation.resource == no_resource || operation.is_alternative ||
        schedule.has_alternative(op))
      continue;
    least_seconds =
        std::max(least_seconds,
                 resource_seconds[operation.resource] +=
                 operation.seconds / static_cast<double>(schedule.servers()[operation.resource]));
  }
  // Indexed by twice a link's index; negative indices take the odd positions.
  std::vector<double> link_seconds;
  for (const Schedule::Transfer& transfer : schedule.transfers()) {
    for (const Link* link : transfer.route->links) {
      const std::size_t position = link->index < 0 ? -2L * link->index - 1 : 2L * link->index;
      if (position >= link_seconds.size()) link_seconds.resize(2 * position + 1);
      link_seconds[position] += transfer.link_bytes / link->bytes_per_second;
      if (link->shared && link_seconds[position] > negligible_share * least_seconds) return false;
    }
  }
  return true;
}

}  // namespace orrery::model
