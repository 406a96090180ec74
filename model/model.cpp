#include "model/model.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/statistics.hpp"

namespace orrery::model {

double Observation::median_seconds() const { return median(measured_seconds); }

std::string PhaseSum::name() const { return fmt::to_string(fmt::join(phases, " + ")); }

std::string PhaseSum::warning() const {
  return fmt::format(
      "the timings fix only the sum {}; its split is assumed until they have "
      "columns such as seconds_{}",
      name(), phases.empty() ? "NAME" : phases.front());
}

std::vector<std::string> Model::warnings() const {
  std::vector<std::string> warnings;
  if (validation && !validation->passed()) {
    warnings.push_back(fmt::format(
        "this model failed its validation: it missed its {} held-out runs by {:.0f}% on average, "
        "and its 90% intervals held {:.0f}% of their times; calibrate again into a new folder, on "
        "an idle machine or with a larger --run-seconds",
        validation->runs, 100 * validation->mean_error, 100 * validation->coverage));
  }
  if (const long disturbed = std::ranges::count_if(observations, &Observation::disturbed);
      disturbed > 0) {
    warnings.push_back(fmt::format(
        "this model was measured on a busy machine: other jobs took processor time from {} of its "
        "{} runs; measure them again on an idle one",
        disturbed, observations.size()));
  }
  return warnings;
}

scenarios::SharedValues Model::shared_values() const {
  std::vector<scenarios::Run> runs;
  for (const Observation& observation : observations) runs.push_back(observation.run);
  return scenarios::SharedValues(runs);
}

}  // namespace orrery::model
