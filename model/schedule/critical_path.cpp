#include "model/schedule/critical_path.hpp"

#include <algorithm>

namespace orrery::model {

void CriticalPath::add(const Term& term, double times) {
  const double added_seconds = times * term.seconds;
  if (takes_time(term.part)) part_seconds[static_cast<std::size_t>(term.part)] += added_seconds;
  if (term.parameter == no_parameter || term.part == Part::hidden) return;
  if (term.parameter >= parameter_seconds.size()) parameter_seconds.resize(term.parameter + 1);
  parameter_seconds[term.parameter] += added_seconds;
}

CriticalPath& CriticalPath::add(const Cost& cost, double times) {
  seconds += times * cost.seconds();
  for (const Term& term : cost.terms()) add(term, times);
  return *this;
}

CriticalPath& CriticalPath::add(const CriticalPath& other, double times) {
  seconds += times * other.seconds;
  for (std::size_t part = 0; part < part_seconds.size(); ++part) {
    part_seconds[part] += times * other.part_seconds[part];
  }
  for (const auto list : {&CriticalPath::parameter_seconds, &CriticalPath::load_seconds}) {
    std::vector<double>& own = this->*list;
    const std::vector<double>& added = other.*list;
    own.resize(std::max(own.size(), added.size()));
    for (std::size_t id = 0; id < added.size(); ++id) own[id] += times * added[id];
  }
  for (const auto amount :
       {&Amounts::tasks, &Amounts::messages, &Amounts::message_bytes, &Amounts::kernel_seconds}) {
    amounts.*amount += times * other.amounts.*amount;
  }
  return *this;
}

void add_terms(CriticalPath& path, Op op, double times, const Schedule& schedule,
               const Execution& execution) {
  if (schedule[op].transfer >= 0) {
    const Timing& timing = execution.timings[op];
    const Schedule::Transfer& transfer = schedule.transfers()[schedule[op].transfer];
    if (timing.link_opener != no_op) op = timing.link_opener;
    const auto busy_seconds = static_cast<float>(
        timing.end_seconds - execution.timings[op].start_seconds - schedule[op].seconds);
    const bool is_inside = transfer.route->kind == Route::inside_node;
    path.add(Term{transfer.efficiency, is_inside ? Part::copies : Part::bandwidth, busy_seconds},
             times);
    if (timing.was_slowed) path.add(Term{transfer.contention, Part::shared, busy_seconds}, times);
  }
  for (const Term& term : schedule.terms_of(execution.performed(op))) path.add(term, times);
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
  for (auto op = static_cast<Op>(&*last - timings.data()); op != no_op;
       op = predecessor_of(op, execution)) {
    add_terms(path, op, 1, schedule, execution);
  }
  return path;
}

}  // namespace orrery::model
