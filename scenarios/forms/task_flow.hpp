#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "scenarios/forms/form.hpp"

namespace orrery::scenarios {

struct Access {
  /// `update` reads and writes. Nothing outlasts a task in `scratch`.
  enum Mode : std::uint8_t { read, write, update, scratch };

  Handle handle;
  Mode mode;

  bool writes() const { return mode == write || mode == update; }
};

struct Task {
  Call call;
  /// The function's operands. The first is written, and its owner runs the task and owns all else
  /// that is written.
  std::vector<Access> accesses;
  /// Of the tasks that are ready, a scheduler that takes priorities starts the highest. From 0.
  int priority = 0;
  /// For a runtime that deals tasks to its devices in turn. Without one it stays with its owner.
  std::optional<long> turn;

  long inputs() const { return std::ranges::count(accesses, Access::read, &Access::mode); }
  Handle output() const { return accesses.front().handle; }
};

/// Data that a task of another owner reads.
struct Export {
  Handle handle;
  long reader;

  auto operator<=>(const Export&) const = default;
};

/// Tasks in the order of a sequential program, from whose accesses a runtime derives dependencies
/// and messages. The tasks of one step do not depend on each other.
class TaskFlow : public Form {
 public:
  /// The number of the step's tasks.
  virtual long size(long step) const = 0;

  /// Replaces `task` with one of them.
  void describe(long step, long index, Task& task) const {
    task.call.step = step;
    task.call.work_count = 0;
    task.accesses.clear();
    task.priority = 0;
    task.turn.reset();
    fill(step, index, task);
  }

  /// Handles that every task of the step reads as one array, its last operand. Such tasks access
  /// nothing else of other owners, and the flow's rounds are those of this exchange.
  virtual Range gathered(long /*step*/) const { return {}; }

  // Both replace the list with an ascending one. By default they walk the whole step, once for all
  // owners; a flow that may be very wide should know better.

  virtual void tasks_of(long step, long owner, std::vector<long>& indices) const;
  virtual void exports(long step, long owner, std::vector<Export>& list) const;

 private:
  struct Share {
    std::vector<long> tasks;
    std::vector<Export> exports;
  };

  /// `task` has no accesses and no work yet.
  virtual void fill(long step, long index, Task& task) const = 0;

  const Share& share_of(long step, long owner) const;

  mutable long walked_step_ = -1;
  mutable std::vector<Share> shares_;
};

}  // namespace orrery::scenarios
