#include "calibrate/fit/jobs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "calibrate/fit/residuals.hpp"
#include "scenarios/names.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

std::string kind_of_job(const model::Observation& observation, const model::CostModel& costs) {
  const scenarios::Run run = costs.resolved(observation.run);
  return fmt::format("{} {}", family_of(run), run.variant ? name_of(*run.variant) : "");
}

}  // namespace

std::string job_of(const model::Observation& observation, const model::CostModel& costs) {
  return fmt::format("{} {}", kind_of_job(observation, costs), observation.run.nodes);
}

std::map<std::string, double> excess_scatter(std::span<const model::Observation> observations,
                                             const model::CostModel& costs,
                                             std::span<const double> error_shares) {
  // A regression through the origin of the runs' scatter on their error shares.
  struct Sums {
    double products = 0;
    double squares = 0;
  };
  std::map<std::string, std::map<std::string, Sums>> kinds;
  for (std::size_t i = 0; i < observations.size(); ++i) {
    const model::Observation& each = observations[i];
    if (each.measured_seconds.size() < 2) continue;
    Sums& sums = kinds[kind_of_job(each, costs)][job_of(each, costs)];
    sums.products +=
        error_shares[i] * std::log(each.median_seconds() / std::ranges::min(each.measured_seconds));
    sums.squares += error_shares[i] * error_shares[i];
  }
  std::map<std::string, double> excess;
  for (const auto& [kind, jobs] : kinds) {
    // Of two jobs, neither is the usual one.
    if (jobs.size() < 3) continue;
    std::vector<double> scatters;
    for (const auto& [job, sums] : jobs) scatters.push_back(sums.products / sums.squares);
    const double usual = median(scatters);
    for (const auto& [job, sums] : jobs)
      excess[job] = std::max(0.0, sums.products / sums.squares - usual);
  }
  return excess;
}

}  // namespace orrery::calibrate
