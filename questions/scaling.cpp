#include "questions/scaling.hpp"

#include <fmt/format.h>

namespace orrery::questions {
namespace {

double node_hours_a_second(const scenarios::Run& run) {
  return static_cast<double>(run.all_nodes()) / 3600;
}

}  // namespace

scenarios::Scaling scaling_of(const Candidate& own, const Candidate& reference) {
  return scaling_of(own.run, own.prediction->seconds, reference.run, reference.prediction->seconds);
}

BoundedScaling scaling_of(const Candidate& own, const Candidate& reference,
                          const Estimate& time_ratio) {
  const scenarios::Scaling typical = scaling_of(own, reference);
  const Estimate spread{1, time_ratio.value / time_ratio.high, time_ratio.value / time_ratio.low};
  return {spread.times(typical.speedup), spread.times(typical.efficiency)};
}

std::size_t scaling_stop(std::span<const Candidate> curve, const Candidate& reference) {
  std::size_t stop = 0;
  while (stop + 1 < curve.size() &&
         (!curve[stop].prediction->fits.value_or(true) ||
          scaling_of(curve[stop + 1], reference).efficiency >= useful_efficiency))
    ++stop;
  return stop;
}

std::string scaling_rule() {
  return fmt::format("the last node count before the predicted efficiency falls below {:.0f}%",
                     100 * useful_efficiency);
}

References::References(std::span<const Candidate> candidates) {
  std::map<const platforms::Platform*, std::vector<const Candidate*>> by_platform;
  for (const Candidate& each : candidates) by_platform[each.platform].push_back(&each);
  for (const auto& [platform, own] : by_platform) {
    std::vector<scenarios::Run> runs;
    for (const Candidate* each : own) runs.push_back(each->run);
    const std::vector<std::size_t> positions = scaling_references(runs);
    for (std::size_t i = 0; i < own.size(); ++i)
      references_.emplace(own[i]->prediction, *own[positions[i]]);
  }
}

double ScalingRow::node_hours() const {
  return node_hours_a_second(run) *
         (measured_seconds ? *measured_seconds : predicted_seconds.value().value);
}

Estimate ScalingRow::planned_node_hours(long runs) const {
  return predicted_seconds.value().times(static_cast<double>(runs) * node_hours_a_second(run));
}

ScalingRow predicted_row(const Candidate& own, const Candidate& reference) {
  return {own.run, std::nullopt, own.prediction->estimate_of(Quantity::time),
          scaling_of(own, reference), reference.run.nodes};
}

}  // namespace orrery::questions
