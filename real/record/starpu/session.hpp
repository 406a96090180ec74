#pragma once

#include <functional>

#include "real/record/starpu/journal.hpp"

namespace orrery::recorder::starpu {

/// All that a process keeps between its calls of StarPU.
struct Session {
  struct Tracked {
    Index ticket = absent;
    Index tag_ticket = absent;
    /// The program's own, while the recorder's are in their place.
    TaskView::Callback on_taken = nullptr;
    TaskView::Callback on_done = nullptr;
    TaskView::Callback default_on_done = nullptr;
    /// The tickets of its runs that have not ended. It may be submitted again before its callback.
    std::vector<Index> unfinished{};
    /// Whether a worker has taken it to run a function.
    bool runs = false;
  };

  Journal journal;
  /// By address, until another task is made there.
  std::unordered_map<Word, Tracked> tasks{};
  std::unordered_map<Word, Index> tag_tickets{};
  /// The notes of transfers, by their requests.
  std::unordered_map<Word, Index> requests{};
  std::unordered_map<Word, std::string> codelet_names{};
  Index last_ended = absent;
  bool knows_its_rank = false;

  /// Absent for a task that has not been submitted.
  Index note_of(Word task);

  /// What this thread's next task or transfer follows: the task or transfer whose callback it is
  /// in, or else its latest wait or computing.
  Index cause();

  /// The note to which this thread's wait, which has just ended, adds what it waited for.
  Note& wait();
};

/// Runs `action` under the session's lock, if the process is being recorded. The first call that
/// `begins` starts the session. An exception ends the recording, and the program runs on.
void with_session(const std::function<void(Session&)>& action, bool begins = false);

/// The same, even after the recording has ended.
void with_any_session(const std::function<void(Session&)>& action);

void write_session();

/// Lasts for a call of StarPU that submits or waits. The time between two of them is the
/// program's own.
class InStarpu {
 public:
  InStarpu();
  ~InStarpu();
  InStarpu(const InStarpu&) = delete;
  InStarpu& operator=(const InStarpu&) = delete;

  /// Whether the program called it from a thread of its own, outside any callback.
  const bool is_programs;
};

/// Replaces a callback and its argument, if there is one, so that what it submits follows `note`.
void follow_callback(Word& callback, Word& argument, Index note);

/// Runs `forward`, and has the requests that StarPU makes for that one ignored. Callbacks count.
Word as_one_request(const std::function<Word()>& forward);
bool is_within_request();

}  // namespace orrery::recorder::starpu

/// Exports a function of StarPU, which `handler(real, words)` then stands in for.
#define ORRERY_WRAP_STARPU(name, ...)                                                             \
  extern "C" Word starpu_##name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) { \
    static const Real real("starpu_" #name);                                                      \
    return __VA_ARGS__(real, {a, b, c, d, e, f, g, h});                                           \
  }
