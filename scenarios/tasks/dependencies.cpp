#include "scenarios/tasks/dependencies.hpp"

#include <map>
#include <utility>

namespace orrery::tasks {
namespace {

class Dependencies {
 public:
  explicit Dependencies(Trace& trace)
      : trace_(trace),
        inputs_(trace.entries.size()),
        histories_(trace.data.size()),
        is_covered_(trace.entries.size()),
        unawaited_(trace.ranks) {}

  std::vector<std::vector<Index>> find() && {
    const auto recorded = static_cast<Index>(trace_.entries.size());
    for (Index index = 0; index < recorded; ++index) take_if_combining(trace_.entries[index]);
    for (Index index = 0; index < recorded; ++index) {
      pass_barrier(index);
      // Following an operand may add entries, and so move this one.
      for (const Operand& operand : std::vector(trace_.entries[index].operands)) {
        if (operand.is_ordered) follow(index, operand);
      }
      const Entry& entry = trace_.entries[index];
      inputs_[index].insert(inputs_[index].end(), entry.after.begin(), entry.after.end());
      if (entry.kind == Entry::receive) inputs_[index].push_back(entry.partner);
      if (entry.kind == Entry::receive) unawaited_[entry.rank].receives.push_back(index);
      if (entry.kind != Entry::task) continue;
      unawaited_[entry.rank].tasks.push_back(index);
      for (const Index input : inputs_[index]) {
        if (input < recorded) is_covered_[input] = true;
      }
    }
    return std::move(inputs_);
  }

 private:
  /// A datum's latest uses of one kind, which need no order among them, and what they all follow.
  struct History {
    Operand::Use use = Operand::read;
    std::vector<Index> group;
    Index before = absent;
  };

  struct Unawaited {
    std::vector<Index> tasks;
    std::vector<Index> receives;
  };

  struct Total {
    double seconds = 0;
    double count = 0;
  };

  /// How many tasks StarPU needs to end a reduction depends on its workers, so only their time is
  /// kept.
  void take_if_combining(Entry& entry) {
    if (entry.codelet == absent || !trace_.codelets[entry.codelet].starts_with("redux_task_"))
      return;
    if (!entry.operands.empty()) {
      Total& total = combining_[trace_.data[entry.operands.front().datum].bytes];
      total = {total.seconds + entry.seconds, total.count + 1};
    }
    entry = {.kind = Entry::link, .rank = entry.rank};
  }

  void pass_barrier(Index index) {
    Entry& entry = trace_.entries[index];
    if (entry.waits_for == Entry::nothing) return;
    for (const Index task : std::exchange(unawaited_[entry.rank].tasks, {})) {
      if (!is_covered_[task]) entry.after.push_back(task);
    }
    if (entry.waits_for == Entry::all_tasks) return;
    for (const Index receive : std::exchange(unawaited_[entry.rank].receives, {})) {
      if (!is_covered_[receive]) entry.after.push_back(receive);
    }
  }

  void follow(Index index, const Operand& operand) {
    History& history = histories_[operand.datum];
    const bool may_share = operand.use == Operand::read || operand.use == Operand::commute ||
                           operand.use == Operand::reduce;
    if (!may_share || operand.use != history.use) {
      if (!history.group.empty()) history.before = end_of(history, operand.datum);
      history.use = operand.use;
      history.group.clear();
    }
    history.group.push_back(index);
    if (history.before != absent) inputs_[index].push_back(history.before);
  }

  /// An entry that ends when the whole group has.
  Index end_of(const History& history, Index datum) {
    if (history.use != Operand::reduce && history.group.size() == 1) return history.group.front();
    Entry end{.kind = Entry::link, .rank = trace_.data[datum].rank};
    if (history.use == Operand::reduce) {
      const Total total = combining_[trace_.data[datum].bytes];
      end.kind = Entry::combine;
      end.seconds = total.count > 0 ? total.seconds / total.count : 0;
      end.operands = {{datum, Operand::update}};
    }
    trace_.entries.push_back(std::move(end));
    inputs_.push_back(history.group);
    return static_cast<Index>(inputs_.size()) - 1;
  }

  Trace& trace_;
  std::vector<std::vector<Index>> inputs_;
  std::vector<History> histories_;
  /// Whether a task waits for it, so that a barrier need not.
  std::vector<bool> is_covered_;
  std::vector<Unawaited> unawaited_;
  /// By the size of the datum.
  std::map<long, Total> combining_;
};

}  // namespace

std::vector<std::vector<Index>> add_dependencies(Trace& trace) {
  return Dependencies(trace).find();
}

}  // namespace orrery::tasks
