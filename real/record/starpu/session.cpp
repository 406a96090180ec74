#include "real/record/starpu/session.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "real/record/invocation.hpp"
#include "real/record/starpu/moment.hpp"
#include "scenarios/tasks/format.hpp"

namespace orrery::recorder::starpu {
namespace {

struct ThreadState {
  /// When it last left StarPU.
  std::optional<Moment> left;
  Index host_note = absent;
  Index callback_cause = absent;
  int depth = 0;
  bool is_in_callback = false;
  bool is_in_request = false;
};

thread_local ThreadState this_thread;

// These are never destroyed, since a program may call StarPU from its own destructors.
std::mutex session_mutex;
std::atomic<Session*> the_session = nullptr;
pid_t session_process = 0;

void begin_session() {
  const char* folder = std::getenv(recording::folder_variable);
  const char* run = std::getenv(recording::run_variable);
  if (folder == nullptr || std::exchange(session_process, ::getpid()) != 0) return;
  the_session = new Session{Journal(folder, run != nullptr ? run : "")};
  if (std::atexit(write_session) != 0) throw std::runtime_error("atexit failed");
  // Only StarPU knows when a task on a GPU starts and ends. Without it, times are less exact.
  Real("starpu_profiling_status_set")({1});
}

void find_rank(Session& session) {
  const Recorder* mpi = active;
  if (mpi == nullptr || std::exchange(session.knows_its_rank, true)) return;
  const Group all(mpi->openings.front(), mpi->abi);
  session.journal.rank = all.own_rank();
  session.journal.ranks = all.size();
}

void refuse(const std::exception& error) {
  Session* session = the_session;
  if (session != nullptr && !session->journal.refusal.empty()) return;
  std::fprintf(stderr, "orrery record: this process's tasks are not recorded: %s\n", error.what());
  if (session != nullptr) session->journal.refusal = error.what();
}

/// The thread's note for its own code. One that nothing follows yet takes more.
Note& host_note(Session& session, bool is_for_wait) {
  Journal& journal = session.journal;
  Index& own = this_thread.host_note;
  if (own == absent || own != journal.last() || !journal[own].more.empty() ||
      (is_for_wait && journal[own].seconds >= tasks::least_host_seconds))
    own = journal.add({.kind = "Host", .seconds = 0, .after = {own}});
  return journal[own];
}

void note_own_time(const Moment& left) {
  if (Moment::wall_now_seconds() < left.wall_seconds + tasks::least_host_seconds) return;
  const Moment now = Moment::now();
  double seconds = now.own_seconds_since(left);
  if (seconds < tasks::least_host_seconds) return;
  with_session([&](Session& session) {
    // A recording starts with its first note.
    if (session.journal.last() == absent) return;
    const double running_seconds = now.running_seconds - left.running_seconds;
    const double ended_seconds = session.journal.last_task_end_seconds;
    // A thread that slept while tasks ended is taken to have waited for them in its own way.
    if (running_seconds < seconds / 2 && ended_seconds > left.wall_seconds) {
      session.wait().after.push_back(session.last_ended);
      seconds = std::max(running_seconds, std::min(seconds, now.wall_seconds - ended_seconds));
    }
    *host_note(session, false).seconds += seconds;
  });
}

bool is_programs_thread() {
  static const Real worker_id("starpu_worker_get_id");
  return !this_thread.is_in_callback && TaskView::current() == 0 && int_of(worker_id()) < 0;
}

struct FollowedCallback {
  TaskView::Callback function;
  void* argument;
  Index note;
};

void run_followed(void* address) {
  const std::unique_ptr<FollowedCallback> callback(static_cast<FollowedCallback*>(address));
  const ThreadState outer = this_thread;
  this_thread.callback_cause = callback->note;
  this_thread.is_in_callback = true;
  this_thread.is_in_request = false;
  callback->function(callback->argument);
  this_thread = outer;
}

}  // namespace

Index Session::note_of(Word task) {
  const auto known = tasks.find(task);
  return known == tasks.end() ? absent : journal.ticket(known->second.ticket).note;
}

Index Session::cause() {
  if (const Index running = note_of(TaskView::current()); running != absent) return running;
  return this_thread.is_in_callback ? this_thread.callback_cause : this_thread.host_note;
}

Note& Session::wait() { return host_note(*this, true); }

void with_session(const std::function<void(Session&)>& action, bool begins) {
  if (!begins && the_session == nullptr) return;
  const std::lock_guard lock(session_mutex);
  try {
    if (the_session == nullptr) begin_session();
    Session* session = the_session;
    if (session == nullptr) return;
    if (begins) find_rank(*session);
    if (session->journal.refusal.empty()) action(*session);
  } catch (const std::exception& error) {
    refuse(error);
  }
}

void with_any_session(const std::function<void(Session&)>& action) {
  const std::lock_guard lock(session_mutex);
  try {
    if (Session* session = the_session) action(*session);
  } catch (const std::exception& error) {
    refuse(error);
  }
}

void write_session() {
  // A forked child has a copy of the session, and maybe of a lock that is held.
  if (::getpid() != session_process) return;
  with_any_session([](Session& session) { session.journal.write(); });
}

InStarpu::InStarpu() : is_programs(this_thread.depth++ == 0 && is_programs_thread()) {
  if (is_programs && this_thread.left) note_own_time(*this_thread.left);
}

InStarpu::~InStarpu() {
  --this_thread.depth;
  if (is_programs && the_session != nullptr) this_thread.left = Moment::now();
}

void follow_callback(Word& callback, Word& argument, Index note) {
  if (callback == 0) return;
  argument = reinterpret_cast<Word>(new FollowedCallback{
      reinterpret_cast<TaskView::Callback>(callback), pointer_of<void>(argument), note});
  callback = reinterpret_cast<Word>(&run_followed);
}

Word as_one_request(const std::function<Word()>& forward) {
  const bool outer = std::exchange(this_thread.is_in_request, true);
  const Word result = forward();
  this_thread.is_in_request = outer;
  return result;
}

bool is_within_request() { return this_thread.is_in_request; }

}  // namespace orrery::recorder::starpu
