#include "calibrate/infer/check.hpp"

#include <algorithm>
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

/// On the first latencies tend to decide, and on the second bytes.
constexpr const char* fast_network = "100Gbps";
constexpr const char* slow_network = "1Gbps";

/// With a node for each rank.
PartSeconds seconds_on(const char* bandwidth, const scenarios::Run& run) {
  const platforms::Platform platform = platforms::new_platform(
      {{"nodes", std::to_string(run.nodes)}, {"cores", "1024"}, {"bandwidth", bandwidth}});
  const model::Fidelity fidelity{
      .sharing = model::Sharing::fair, .seed = std::nullopt, .with_loads = false};
  const model::Outcome outcome =
      simulate_all(model::CostModel::assumed_for(platform), platform, {&run, 1}, fidelity).front();
  const auto start_up =
      std::ranges::find(outcome.phases, recording::start_up_name, &model::PhaseOutcome::name);
  const double start_up_seconds = start_up == outcome.phases.end() ? 0 : start_up->seconds;
  return {start_up_seconds, outcome.seconds - start_up_seconds};
}

}  // namespace

// The conditions are left out, since only the error of the formulas is being measured.
DescribedRun::DescribedRun(const Draft& draft, const SteppedRun& recorded, const std::string& grid,
                           bool was_fitted)
    : application_(scenarios::parse_application(
          "name = 'draft'\n" + draft.written.keys + draft.written.tables(), "the inferred file")) {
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
    if (phase.name.starts_with(recording::start_up_name)) continue;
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
  subject.lay_out(run, [](std::string_view) { return false; }, {});
  run = completed(run);
  fast_ = seconds_on(fast_network, run);
  slow_ = seconds_on(slow_network, run);
}

double Replays::error_of(const PartSeconds& fast, const PartSeconds& slow) const {
  const std::array ratios{(fast[0] + fast[1]) / (fast_[0] + fast_[1]),
                          (slow[0] + slow[1]) / (slow_[0] + slow_[1])};
  return std::ranges::max(ratios, {}, [](double ratio) { return std::abs(std::log(ratio)); }) - 1;
}

double Replays::error_of(const DescribedRun& described) const {
  return error_of(seconds_on(fast_network, described.run()),
                  seconds_on(slow_network, described.run()));
}

double Replays::set_loads(Draft& draft) const {
  // Beyond these, the difference is probably not the fault of that traffic.
  constexpr double least_share = 0.2;
  constexpr double widest_factor = 2;
  auto& loads = draft.written.loads;
  const auto seconds_with = [&](const char* bandwidth, double value) {
    for (std::optional<double>& load : loads) load = load ? std::optional(value) : std::nullopt;
    return seconds_on(bandwidth,
                      DescribedRun(draft, draft.runs.front(), draft.grid_of(0), true).run());
  };
  const PartSeconds without = loads[0] || loads[1] ? seconds_with(slow_network, 0) : PartSeconds();
  const PartSeconds fast = seconds_with(fast_network, 1);
  PartSeconds slow = seconds_with(slow_network, 1);
  for (std::size_t part = 0; part < loads.size(); ++part) {
    const double own_seconds = slow[part] - without[part];
    const double delay_seconds = slow_[part] - fast_[part];
    if (!loads[part] || own_seconds <= least_share * std::abs(delay_seconds)) continue;
    const double load = std::clamp((fast[part] + delay_seconds - without[part]) / own_seconds,
                                   1 / widest_factor, widest_factor);
    loads[part] = load;
    slow[part] = without[part] + load * own_seconds;
  }
  return error_of(fast, slow);
}

}  // namespace orrery::calibrate::infer
