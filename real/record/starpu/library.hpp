#pragma once

#include <string>
#include <vector>

#include "real/record/mpi_library.hpp"

// The recorder includes no starpu.h, since the program's StarPU may be another release, or be
// configured in another way, than any that Orrery was built with.

namespace orrery::recorder::starpu {

/// Room for the longest argument list that is intercepted.
using Words = std::array<Word, 8>;

/// A function of the program's StarPU, not the recorder's wrapper.
class Real {
 public:
  explicit Real(const char* name) : name_(name), function_(loaded_function(name)) {}

  Word operator()(const Words& words = {}) const;

 private:
  const char* name_;
  void* function_;
};

/// A handle and its access mode, in the letters of a tasks file.
struct Buffer {
  Word handle;
  std::string mode;
};

/// Empty if the mode does not use the data.
std::string mode_letters(int mode, bool is_ordered);

/// A `struct starpu_task`. Any use throws if the fields of the program's StarPU are not known.
class TaskView {
 public:
  using Callback = void (*)(void*);

  explicit TaskView(Word address) : address_(address) {}

  /// The task that this thread runs, or whose callback it runs; 0 if there is none.
  static Word current();

  Word codelet() const;
  /// Empty if it has none.
  std::string name() const;
  /// Whether StarPU made it for its own ends.
  bool is_internal() const;
  bool runs_nowhere() const;
  bool is_synchronous() const;
  bool regenerates() const;
  std::optional<Word> tag() const;
  int priority() const;
  std::vector<Buffer> buffers(bool is_ordered) const;

  /// What StarPU calls as a worker takes the task, and after it has run.
  Callback& on_taken() const;
  Callback& on_done() const;
  /// What StarPU calls if on_done() is null.
  Callback default_on_done() const;

  /// The time of its function, if StarPU's profiling is on.
  std::optional<double> profiled_seconds() const;

 private:
  bool flag(unsigned position) const;

  Word address_;
};

}  // namespace orrery::recorder::starpu
