#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "scenarios/forms/form.hpp"

namespace orrery::scenarios {

struct Access {
  /// `update` reads and writes. The contents of `scratch` do not outlast the task. With `follow`
  /// it only waits for the handle's writer, which takes an empty message from another owner.
  enum Mode : std::uint8_t { read, write, update, scratch, follow };

  Handle handle;
  Mode mode;

  bool writes() const { return mode == write || mode == update; }
  /// Whether another owner may hold it.
  bool is_input() const { return mode == read || mode == follow; }
};

struct Task {
  Call call;
  /// The function's operands. The first is the output. Its owner runs the task, and must own
  /// everything else that the task writes.
  std::vector<Access> accesses;
  /// A scheduler with priorities starts the ready task with the highest. The lowest is 0.
  int priority = 0;
  /// The task's position for a runtime that assigns tasks to devices round-robin. If unset, the
  /// task stays with its owner.
  std::optional<long> turn;
  /// Whether it is a recorded program's own code, which runs on a core that is no worker.
  bool on_host = false;

  long inputs() const { return std::ranges::count(accesses, Access::read, &Access::mode); }
  Handle output() const { return accesses.front().handle; }
};

/// A handle that a task of another owner, `reader`, reads.
struct Export {
  Handle handle;
  long reader;

  auto operator<=>(const Export&) const = default;
};

/// Tasks in the order of a sequential program, from whose accesses a runtime derives dependencies
/// and messages. The tasks of one step do not depend on each other.
class TaskFlow : public Form {
 public:
  /// The number of tasks in the step.
  virtual long size(long step) const = 0;

  /// Overwrites `task` with the step's task at `index`.
  void describe(long step, long index, Task& task) const {
    task.call.step = step;
    task.call.work_count = 0;
    task.accesses.clear();
    task.priority = 0;
    task.turn.reset();
    task.on_host = false;
    fill(step, index, task);
  }

  /// Handles that every task of the step reads as one array, its last operand, as after an
  /// allgather. Such tasks access no other remote data, and Steps::rounds describes this exchange.
  virtual Range gathered(long /*step*/) const { return {}; }

  // Both overwrite the list, in ascending order. By default they scan the whole step, once for all
  // owners; a flow that may be very wide should override them.

  virtual void tasks_of(long step, long owner, std::vector<long>& indices) const;
  virtual void exports(long step, long owner, std::vector<Export>& list) const;

 private:
  struct Share {
    std::vector<long> tasks;
    std::vector<Export> exports;
  };

  /// On entry, `task` has no accesses and no work.
  virtual void fill(long step, long index, Task& task) const = 0;

  const Share& share_of(long step, long owner) const;

  mutable long walked_step_ = -1;
  mutable std::vector<Share> shares_;
};

}  // namespace orrery::scenarios
