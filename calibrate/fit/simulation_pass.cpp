#include "calibrate/fit/simulation_pass.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "support/process.hpp"

namespace orrery::calibrate {

std::vector<model::Outcome> simulate_observations(const std::vector<Observation>& observations,
                                                  const model::CostModel& costs,
                                                  model::Network& network,
                                                  const FidelityOf& fidelity_of) {
  std::vector<model::Outcome> outcomes(observations.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < outcomes.size(); i = next++) {
      outcomes[i] = simulate(costs, network, observations[i].run, fidelity_of(i));
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t core = 1; core < std::min<std::size_t>(usable_cores(), 16); ++core) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (auto& helper : helpers) helper.get();
  return outcomes;
}

}  // namespace orrery::calibrate
