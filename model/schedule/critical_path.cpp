#include "model/schedule/critical_path.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace orrery::model {

void CriticalPath::add(const Term& term) {
  if (term.part != Part::shared) part_seconds[static_cast<std::size_t>(term.part)] += term.seconds;
  if (term.parameter == no_parameter) return;
  if (term.parameter >= parameter_seconds.size()) parameter_seconds.resize(term.parameter + 1);
  parameter_seconds[term.parameter] += term.seconds;
}

CriticalPath& CriticalPath::add(const CriticalPath& other, double times) {
  seconds += times * other.seconds;
  for (std::size_t part = 0; part < part_seconds.size(); ++part) {
    part_seconds[part] += times * other.part_seconds[part];
  }
  parameter_seconds.resize(std::max(parameter_seconds.size(), other.parameter_seconds.size()));
  for (std::size_t id = 0; id < other.parameter_seconds.size(); ++id) {
    parameter_seconds[id] += times * other.parameter_seconds[id];
  }
  for (const auto amount :
       {&Amounts::tasks, &Amounts::messages, &Amounts::message_bytes, &Amounts::kernel_seconds}) {
    amounts.*amount += times * other.amounts.*amount;
  }
  return *this;
}

CriticalPath critical_path_until(long steps, const Schedule& schedule, const Execution& execution) {
  CriticalPath path;
  if (steps == 0) return path;
  const auto& timings = execution.timings;
  const Schedule::StepEnd& step = schedule.step_ends()[steps - 1];
  path.amounts = step.amounts;
  if (step.end == 0) return path;
  const auto last =
      std::ranges::max_element(std::span(timings).first(step.end), {}, &Timing::end_seconds);
  path.seconds = last->end_seconds;
  for (auto op = static_cast<Op>(&*last - timings.data()); op != no_op; op = timings[op].cause) {
    if (schedule[op].transfer >= 0) {
      const double end_seconds = timings[op].end_seconds;
      const ParameterId efficiency = schedule.transfers()[schedule[op].transfer].efficiency;
      // The path runs through the whole spell for which the link was busy.
      if (timings[op].link_opener != no_op) op = timings[op].link_opener;
      const double busy_seconds = end_seconds - timings[op].start_seconds - schedule[op].seconds;
      path.add({efficiency, Part::bandwidth, static_cast<float>(busy_seconds)});
    }
    for (const Term& term : schedule.terms_of(op)) path.add(term);
  }
  return path;
}

Timeline timeline_of(const Schedule& schedule, const Execution& execution) {
  constexpr int most_lanes = 64;
  constexpr std::size_t most_spans = 200'000;
  constexpr std::array kinds{"",          "rank",          "worker", "network from node",
                             "insertion", "communication", "head",   "proxy"};
  Timeline timeline;
  for (Op op = 0; op < schedule.size() && timeline.spans.size() < most_spans; ++op) {
    const Lane lane = schedule[op].lane;
    const Timing& timing = execution.timings[op];
    if (lane.kind == Lane::none || lane.index >= most_lanes ||
        timing.end_seconds <= timing.start_seconds)
      continue;
    CriticalPath parts;
    for (const Term& term : schedule.terms_of(op))
      parts.add({no_parameter, term.part, term.seconds});
    const auto largest = std::ranges::max_element(parts.part_seconds) - parts.part_seconds.begin();
    const std::string_view name = lane.kind == Lane::network ? "message" : part_names[largest];
    timeline.spans.push_back({fmt::format("{} {}", kinds[lane.kind], lane.index), std::string(name),
                              timing.start_seconds, timing.end_seconds});
  }
  return timeline;
}

}  // namespace orrery::model
