#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/simulation/batch.hpp"
#include "platforms/generate.hpp"
#include "scenarios/table/columns.hpp"
#include "support/text.hpp"

namespace orrery::testing {

/// From settings between spaces.
inline scenarios::Run run_of(const std::string& settings) {
  return scenarios::from_settings(split(settings, ' '));
}

inline void set_cost(model::CostModel& costs, const std::string& name, double value) {
  const auto kind =
      name.ends_with("efficiency") ? model::ParameterKind::efficiency : model::ParameterKind::cost;
  costs.parameters.set({name, "", value, 0, kind, true});
}

/// A model in which software costs nothing but `given`, so that closed forms hold exactly.
inline model::CostModel bare_costs(const platforms::Platform& platform,
                                   const std::vector<scenarios::Run>& runs,
                                   const std::map<std::string, double>& given) {
  model::CostModel costs = model::CostModel::assumed_for(platform);
  for (const model::Outcome& outcome :
       simulate_all(costs, platform, runs, {.with_idle_parameters = true})) {
    for (const auto& [parameter, seconds] : outcome.influences) {
      if (parameter.kind == model::ParameterKind::size) continue;
      const bool factor =
          parameter.kind == model::ParameterKind::efficiency || parameter.name.ends_with("factor");
      set_cost(costs, parameter.name, factor ? 1 : 0);
    }
  }
  for (const auto& [name, value] : given) set_cost(costs, name, value);
  return costs;
}

}  // namespace orrery::testing
