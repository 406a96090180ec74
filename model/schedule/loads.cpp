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

std::vector<double> loads_until(long steps, const Schedule& schedule, const Execution& execution) {
  if (steps == 0) return {};
  std::vector<Load> resources(schedule.servers().size());
  std::unordered_map<const Link*, Load> links;
  for (Op op = 0; op < schedule.step_ends()[steps - 1].end; ++op) {
    if (schedule[op].is_alternative) continue;
    if (schedule[op].transfer >= 0) {
      const Schedule::Transfer& transfer = schedule.transfers()[schedule[op].transfer];
      if (transfer.route->kind == Route::inside_node) continue;
      for (const Link* link : transfer.route->links) {
        if (link->shared)
          links[link].add(transfer.efficiency, transfer.link_bytes / link->bytes_per_second);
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
        resources[resource].add(term.parameter, term.seconds / servers);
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
