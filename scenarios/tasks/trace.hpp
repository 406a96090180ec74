#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What a StarPU program did, whichever file it was read from.

namespace orrery::tasks {

using Index = std::int32_t;
inline constexpr Index absent = -1;

/// The limits of a trace. Its entries are its tasks, waits and transfers.
inline constexpr long max_entries = 2'000'000;
inline constexpr long max_ranks = 1 << 16;

struct Operand {
  /// `settle` waits for all that uses the datum, and needs none of its contents.
  enum Use : std::uint8_t { read, write, update, commute, reduce, settle };

  Index datum;
  Use use;
  /// Whether it follows the earlier uses of the datum. Otherwise only Entry::after orders it.
  bool is_ordered = true;

  bool reads() const { return use == read || use == update || use == commute; }
  bool writes() const { return use == write || use == update || use == commute; }
};

/// A data handle of one rank.
struct Datum {
  long bytes = 0;
  Index rank = 0;
  std::vector<long> coordinates{};
};

struct Entry {
  /// `host` is the program's own code. `combine` ends a reduction, and `link` only orders others.
  enum Kind : std::uint8_t { task, host, send, receive, combine, link };
  /// Which of its rank's earlier entries it waits for.
  enum Barrier : std::uint8_t { nothing, all_tasks, all_tasks_and_transfers };

  Kind kind = task;
  Barrier waits_for = nothing;
  bool ran_on_gpu = false;
  Index rank = 0;
  /// Absent for a task that runs no function.
  Index codelet = absent;
  /// A receive's send, and a send's receive.
  Index partner = absent;
  int priority = 0;
  double seconds = 0;
  std::vector<Operand> operands{};
  /// What it waits for, apart from its data.
  std::vector<Index> after{};
};

struct Trace {
  std::string name;
  std::vector<std::string> codelets{};
  std::vector<Datum> data{};
  /// Each rank's are in the order of its program.
  std::vector<Entry> entries{};
  long ranks = 1;
  /// The most that any rank had.
  long cores = 0;
  long gpus = 0;
  std::string scheduler = "lws";
  /// The longest time of any rank, from its first submission to the end of its last task.
  double measured_seconds = 0;
  std::vector<std::string> caveats{};
};

}  // namespace orrery::tasks
