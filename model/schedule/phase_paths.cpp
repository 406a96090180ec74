#include "model/schedule/phase_paths.hpp"

namespace orrery::model {
namespace {

/// All operations, each before its predecessor on the critical path. Reverse order would not do: in
/// a queue, an earlier operation can wait for a later one.
std::vector<Op> latest_first(const Schedule& schedule, const Execution& execution) {
  std::vector<std::int32_t> followers(schedule.size());
  for (Op op = 0; op < schedule.size(); ++op) {
    if (const Op before = predecessor_of(op, execution); before != no_op) ++followers[before];
  }
  std::vector<Op> order;
  for (Op op = 0; op < schedule.size(); ++op) {
    if (followers[op] == 0) order.push_back(op);
  }
  for (std::size_t done = 0; done < order.size(); ++done) {
    const Op before = predecessor_of(order[done], execution);
    if (before != no_op && --followers[before] == 0) order.push_back(before);
  }
  return order;
}

}  // namespace

std::vector<CriticalPath> phase_paths(std::span<const PhaseSpan> spans, std::size_t phases,
                                      const std::function<double(const PhaseSpan&)>& weight_of,
                                      const Schedule& schedule, const Execution& execution) {
  const std::vector<Op> order = latest_first(schedule, execution);
  std::vector<CriticalPath> paths(phases);
  for (int phase = 0; phase < std::ssize(paths); ++phase) {
    std::vector<double> weights(schedule.size());
    const auto weigh = [&](Op op, double weight) {
      if (op == no_op) return;
      weights[op] += weight;
      paths[phase].seconds += weight * execution.timings[op].end_seconds;
    };
    for (const PhaseSpan& span : spans) {
      if (span.phase != phase) continue;
      weigh(span.to, weight_of(span));
      weigh(span.from, -weight_of(span));
    }
    for (const Op op : order) {
      if (weights[op] == 0) continue;
      add_terms(paths[phase], op, weights[op], schedule, execution);
      if (const Op before = predecessor_of(op, execution); before != no_op)
        weights[before] += weights[op];
    }
  }
  return paths;
}

}  // namespace orrery::model
