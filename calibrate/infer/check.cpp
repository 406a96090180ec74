#include "calibrate/infer/check.hpp"

#include <cmath>

#include <fmt/format.h>

#include "model/inventory.hpp"
#include "model/simulation/batch.hpp"
#include "platforms/generate.hpp"
#include "scenarios/described/in_use.hpp"
#include "scenarios/recording/application.hpp"
#include "scenarios/table/columns.hpp"

namespace orrery::calibrate::infer {
namespace {

/// With a node for each rank. On the first network latencies tend to decide, and on the second
/// bytes.
std::vector<double> seconds_on_two_networks(const scenarios::Run& run) {
  std::vector<double> seconds;
  for (const char* bandwidth : {"100Gbps", "1Gbps"}) {
    const platforms::Platform platform = platforms::new_platform(
        {{"nodes", std::to_string(run.nodes)}, {"cores", "1024"}, {"bandwidth", bandwidth}});
    seconds.push_back(simulate_all(model::CostModel::assumed_for(platform), platform, {&run, 1},
                                   {.sharing = model::Sharing::fair, .seed = std::nullopt})
                          .front()
                          .seconds);
  }
  return seconds;
}

}  // namespace

// The conditions are left out, since only the error of the formulas is being measured.
DescribedRun::DescribedRun(const Draft& draft, const SteppedRun& recorded, const std::string& grid,
                           bool was_fitted)
    : application_(scenarios::parse_application(
          "name = 'draft'\n" + draft.written.keys + draft.written.tables, "the inferred file")) {
  scenarios::use_applications({application_});
  const Recording& recording = *recorded.recording;
  std::vector<std::string> settings{"workload=draft",
                                    fmt::format("nodes={}", recording.rank_count()),
                                    fmt::format("steps={}", recorded.steps),
                                    fmt::format("library={}", name_of(recording.library))};
  if (!grid.empty()) settings.push_back("grid=" + grid);
  for (const auto& [size, value] : recorded.source->sizes)
    settings.push_back(fmt::format("{}={}", size, value));
  if (was_fitted && recorded.loop.iterations)
    settings.push_back(fmt::format("{}={}", iterations_name, *recorded.loop.iterations));
  run_ = scenarios::from_settings(settings);
}

StepAmounts DescribedRun::amounts() const {
  const auto steps = static_cast<double>(run_.steps);
  StepAmounts amounts;
  for (const model::PhaseInventory& phase : model::inventory_of(run_)) {
    if (phase.name == recording::start_up_name) continue;
    amounts.messages += phase.messages / steps;
    amounts.bytes += phase.message_bytes / steps;
    amounts.computing_seconds +=
        phase.units * seconds_a_unit / steps / static_cast<double>(run_.ranks());
  }
  return amounts;
}

Replays::Replays(const Recording& recording) {
  const recording::RecordedApplication subject(recording);
  scenarios::Run run;
  run.workload = &subject;
  subject.lay_out(run, [](std::string_view) { return false; }, 1);
  seconds_ = seconds_on_two_networks(completed(run));
}

double Replays::error_of(const DescribedRun& described) const {
  double worst_ratio = 1;
  for (auto replayed = seconds_.begin();
       const double seconds : seconds_on_two_networks(described.run())) {
    const double ratio = seconds / *replayed++;
    if (std::abs(std::log(ratio)) > std::abs(std::log(worst_ratio))) worst_ratio = ratio;
  }
  return worst_ratio - 1;
}

}  // namespace orrery::calibrate::infer
