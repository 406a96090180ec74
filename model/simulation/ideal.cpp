#include "model/simulation/ideal.hpp"

#include "model/costs/kernel_costs.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/scaling.hpp"

namespace orrery::model {

Outcome simulate_ideal(const CostModel& model, const scenarios::Run& run) {
  // The unit of work is arbitrary, so the prior spans many orders of magnitude.
  constexpr double any_unit_log_sd = 20;
  const scenarios::Kernel whole{.name = std::string(name_of(run.workload)), .unit = "work"};
  const Parameter prior{unit_name(model.resolved(run), whole, run.device), "s", 1, any_unit_log_sd};
  const Parameter* known = model.parameters.find(prior.name);
  const Parameter& unit = known == nullptr ? prior : *known;

  Outcome outcome;
  outcome.amounts.kernel_seconds = unit.value * work_of(run);
  outcome.seconds = outcome.amounts.kernel_seconds / static_cast<double>(workers_in_use(run));
  outcome.part_seconds[static_cast<std::size_t>(Part::kernel)] = outcome.seconds;
  outcome.influences = {{unit, outcome.seconds}};
  outcome.throughput_share = 1;
  outcome.method = "timings alone";
  return outcome;
}

}  // namespace orrery::model
