#include "model/schedule/critical_path.hpp"

#include <algorithm>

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
      const Schedule::Transfer& transfer = schedule.transfers()[schedule[op].transfer];
      const bool was_slowed = timings[op].was_slowed;
      // The path runs through the whole spell for which the link was busy.
      if (timings[op].link_opener != no_op) op = timings[op].link_opener;
      const auto busy_seconds =
          static_cast<float>(end_seconds - timings[op].start_seconds - schedule[op].seconds);
      const bool is_inside = transfer.route->kind == Route::inside_node;
      path.add({transfer.efficiency, is_inside ? Part::copies : Part::bandwidth, busy_seconds});
      if (was_slowed) path.add({transfer.contention, Part::shared, busy_seconds});
    }
    for (const Term& term : schedule.terms_of(execution.performed(op))) path.add(term);
  }
  return path;
}

}  // namespace orrery::model
