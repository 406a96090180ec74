#include "scenarios/tasks/graph.hpp"

#include <algorithm>
#include <list>
#include <queue>
#include <ranges>

#include "scenarios/tasks/dependencies.hpp"
#include "support/require.hpp"

namespace orrery::tasks {
namespace {

/// Whether it must have the datum to itself, though no dependency sees to that.
bool locks(const Operand& operand) {
  return operand.use == Operand::commute || (operand.writes() && !operand.is_ordered);
}

/// Runs the entries on unlimited workers.
class IdealRun {
 public:
  IdealRun(const Trace& trace, const std::vector<std::vector<Index>>& inputs)
      : entries_(trace.entries),
        outputs_(inputs.size()),
        missing_(inputs.size()),
        is_locked_(trace.data.size()),
        queues_(trace.data.size()) {
    for (Index index = 0; index < std::ssize(inputs); ++index) {
      missing_[index] = inputs[index].size();
      for (const Index input : inputs[index]) outputs_[input].push_back(index);
    }
    for (Index index = 0; index < std::ssize(inputs); ++index) {
      if (missing_[index] == 0) try_to_start(index);
    }
    while (!ends_.empty()) {
      const auto [seconds, index] = ends_.top();
      ends_.pop();
      if (seconds > now_seconds_) width = std::max(width, running_);
      now_seconds_ = seconds;
      end(index);
    }
  }

  std::vector<Index> order;
  double span_seconds = 0;
  long width = 1;

 private:
  void try_to_start(Index index) {
    const Entry& entry = entries_[index];
    for (const Operand& operand : entry.operands) {
      if (locks(operand) && is_locked_[operand.datum])
        return queues_[operand.datum].push_back(index);
    }
    set_locks(entry, true);
    order.push_back(index);
    ends_.emplace(now_seconds_ + entry.seconds, index);
    if (entry.codelet != absent) ++running_;
  }

  void end(Index index) {
    const Entry& entry = entries_[index];
    if (entry.codelet != absent) {
      --running_;
      span_seconds = now_seconds_;
    }
    set_locks(entry, false);
    for (const Operand& operand : entry.operands) {
      for (auto& queue = queues_[operand.datum]; !queue.empty() && !is_locked_[operand.datum];
           queue.pop_front())
        try_to_start(queue.front());
    }
    for (const Index output : outputs_[index]) {
      if (--missing_[output] == 0) try_to_start(output);
    }
  }

  void set_locks(const Entry& entry, bool is_locked) {
    for (const Operand& operand : entry.operands) {
      if (locks(operand)) is_locked_[operand.datum] = is_locked;
    }
  }

  using End = std::pair<double, Index>;

  const std::vector<Entry>& entries_;
  std::vector<std::vector<Index>> outputs_;
  std::vector<std::size_t> missing_;
  std::vector<bool> is_locked_;
  std::vector<std::list<Index>> queues_;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  double now_seconds_ = 0;
  long running_ = 0;
};

}  // namespace

Graph::Graph(Trace read) : trace(std::move(read)) {
  const std::vector<std::vector<Index>> inputs = add_dependencies(trace);
  IdealRun ideal(trace, inputs);
  require(ideal.order.size() == inputs.size(),
          "the tasks of {} wait for each other in a circle, so no run can have left it; record "
          "the program again",
          trace.name);
  order = std::move(ideal.order);
  span_seconds = ideal.span_seconds;
  width = ideal.width;
  std::vector<bool> is_needed(inputs.size());
  for (const Index index : order | std::views::reverse) {
    const Entry& entry = trace.entries[index];
    // No dependency shows who needs a value that arrives out of order.
    const bool is_unordered = entry.kind == Entry::receive && !entry.operands.front().is_ordered;
    if (entry.codelet == absent && !is_needed[index] && !is_unordered) continue;
    is_needed[index] = true;
    for (const Index input : inputs[index]) is_needed[input] = true;
    if (entry.codelet != absent) ++tasks;
    (entry.kind == Entry::host ? host_seconds : task_seconds) += entry.seconds;
  }
  std::erase_if(order, [&](Index index) { return !is_needed[index]; });
  require(tasks > 0,
          "{} has no task that ran; give StarPU's tasks.rec, or record a program that has tasks",
          trace.name);
}

}  // namespace orrery::tasks
