#include <algorithm>
#include <cstdarg>
#include <span>
#include <stdexcept>
#include <utility>

#include "real/record/starpu/moment.hpp"
#include "real/record/starpu/session.hpp"

// StarPU's tasks and tags, and the calls that wait for them.

namespace orrery::recorder::starpu {
namespace {

thread_local Moment task_taken;

/// The task that this thread is submitting, and the one whose callback it is in as it does so.
thread_local std::pair<Word, Word> being_submitted;

void on_taken(void* argument) {
  TaskView::Callback own = nullptr;
  with_any_session([&](Session& session) {
    Session::Tracked& tracked = session.tasks.at(TaskView::current());
    tracked.runs = !TaskView(TaskView::current()).runs_nowhere();
    own = tracked.on_taken;
  });
  if (own != nullptr) own(argument);
  task_taken = Moment::now();
}

void give_callbacks_back(const Session::Tracked& tracked, const TaskView& task) {
  task.on_taken() = tracked.on_taken;
  task.on_done() = tracked.on_done;
}

void note_time(Session& session, Word address, Index index, const Moment& now) {
  static const Real worker_id("starpu_worker_get_id");
  static const Real worker_type("starpu_worker_get_type");
  const TaskView task(address);
  Note& note = session.journal[index];
  if (!session.tasks.at(address).runs) return note.name.clear();
  const int worker = int_of(worker_id());
  const bool on_gpu = worker >= 0 && int_of(worker_type({static_cast<Word>(worker)})) != 0;
  const double own_seconds = now.own_seconds_since(task_taken);
  const double seconds = task.profiled_seconds().value_or(own_seconds);
  // A GPU's thread drives several tasks at once, and the GPU goes on while that has no core.
  note.seconds = on_gpu ? seconds : std::min(seconds, own_seconds);
  if (on_gpu) note.more += "Gpu: yes\n";
  session.journal.last_task_end_seconds = now.wall_seconds;
  session.last_ended = index;
}

/// The program may have freed the codelet by now.
void on_done(void* argument) {
  const Moment now = Moment::now();
  const Word address = TaskView::current();
  TaskView::Callback own = nullptr;
  with_any_session([&](Session& session) {
    Session::Tracked& tracked = session.tasks.at(address);
    own = tracked.on_done != nullptr ? tracked.on_done : tracked.default_on_done;
    if (tracked.unfinished.empty()) return;
    const Index index = session.journal.ticket(tracked.unfinished.front()).note;
    tracked.unfinished.erase(tracked.unfinished.begin());
    if (tracked.unfinished.empty()) give_callbacks_back(tracked, TaskView(address));
    if (session.journal.refusal.empty()) note_time(session, address, index, now);
  });
  if (own != nullptr) own(argument);
}

/// With `is_new`, a ticket that has been used is replaced, as for a task that is submitted again.
Index ticket_in(Session& session, Index& ticket, bool is_new) {
  if (ticket == absent || (is_new && session.journal.ticket(ticket).note != absent))
    ticket = session.journal.new_ticket();
  return ticket;
}

Index task_ticket(Session& session, Word task, bool is_new) {
  return ticket_in(session, session.tasks[task].ticket, is_new);
}

Index tag_ticket(Session& session, Word tag, bool is_new) {
  return ticket_in(session, session.tag_tickets.try_emplace(tag, absent).first->second, is_new);
}

void bind_tickets(Session& session, Word task, Index note) {
  for (const Index ticket : {session.tasks.at(task).ticket, session.tasks.at(task).tag_ticket}) {
    if (ticket != absent) session.journal.ticket(ticket).note = note;
  }
}

void note_task(Session& session, Word address, bool is_ordered) {
  const TaskView task(address);
  if (task.regenerates())
    throw std::runtime_error("a task regenerates itself; submit it anew, or give its tasks.rec");
  Note note{.after = {session.cause()}};
  if (task.priority() != 0) note.more = "Priority: " + std::to_string(task.priority()) + '\n';
  for (const Buffer& buffer : task.buffers(is_ordered)) session.journal.add_operand(note, buffer);
  if (task.codelet() != 0) note.name = task.name();
  if (task.codelet() != 0 && note.name.empty()) {
    auto& names = session.codelet_names;
    note.name = names.try_emplace(task.codelet(), "codelet_" + std::to_string(names.size() + 1))
                    .first->second;
  }
  task_ticket(session, address, true);
  Session::Tracked& tracked = session.tasks.at(address);
  tracked.tag_ticket = task.tag() ? tag_ticket(session, *task.tag(), true) : absent;
  bind_tickets(session, address, session.journal.add(std::move(note)));
  // What StarPU submits on behalf of a task, such as a partitioning, comes before that task.
  if (const auto [outer, within] = being_submitted; outer != 0 && within == TaskView::current()) {
    Note moved = std::exchange(session.journal[session.note_of(outer)], {});
    bind_tickets(session, outer, session.journal.add(std::move(moved)));
  }
  if (task.codelet() == 0) return;
  tracked.runs &= !tracked.unfinished.empty();
  tracked.unfinished.push_back(tracked.ticket);
  tracked.default_on_done = task.default_on_done();
  if (task.on_taken() != on_taken) tracked.on_taken = std::exchange(task.on_taken(), on_taken);
  if (task.on_done() != on_done) tracked.on_done = std::exchange(task.on_done(), on_done);
}

template <bool is_ordered>
Word submit(const Real& real, const Words& words) {
  const Word address = words[0];
  bool is_wanted = false;
  // One of StarPU's functions may submit through another.
  with_session(
      [&](Session&) {
        is_wanted = being_submitted != std::pair(address, TaskView::current()) &&
                    !TaskView(address).is_internal();
      },
      true);
  if (!is_wanted) return real(words);
  const InStarpu call;
  Index ticket = absent;
  bool waits = false;
  with_session([&](Session& session) {
    note_task(session, address, is_ordered);
    ticket = session.tasks.at(address).ticket;
    waits = call.is_programs && TaskView(address).is_synchronous();
  });
  const auto outer = std::exchange(being_submitted, {address, TaskView::current()});
  const Word result = real(words);
  being_submitted = outer;
  if (ticket != absent && int_of(result) != 0) {
    with_any_session([&](Session& session) {
      if (TaskView(address).codelet() == 0) return;
      session.tasks.at(address).unfinished.clear();
      give_callbacks_back(session.tasks.at(address), TaskView(address));
    });
    with_session([&](Session& session) { session.journal[session.note_of(address)] = {}; });
  } else if (waits) {
    with_session([&](Session& session) {
      session.wait().after.push_back(session.journal.ticket(ticket).note);
    });
  }
  return result;
}

template <bool is_returned>
Word make_task(const Real& real, const Words& words) {
  const Word result = real(words);
  with_session([&](Session& session) { session.tasks.erase(is_returned ? result : words[0]); });
  return result;
}

/// StarPU gives each worker of a parallel task a copy of it.
Word copy_task(const Real& real, const Words& words) {
  const Word copy = make_task<true>(real, words);
  with_any_session([&](Session& session) {
    const auto known = session.tasks.find(words[0]);
    if (known == session.tasks.end() || known->second.unfinished.empty()) return;
    give_callbacks_back(known->second, TaskView(copy));
    throw std::runtime_error("a task ran on several workers; choose a scheduler such as lws");
  });
  return copy;
}

using TicketOf = Index (*)(Session&, Word, bool);

std::span<const Word> array_of(Word count, Word address) {
  return {pointer_of<const Word>(address), static_cast<unsigned>(count)};
}

template <TicketOf ticket_of>
Word declare(const Real& real, const Words& words) {
  with_session(
      [&](Session& session) {
        const Index own = ticket_of(session, words[0], true);
        for (const Word other : array_of(words[1], words[2])) {
          const Index awaited = ticket_of(session, other, false);
          session.journal.ticket(own).after.push_back(awaited);
        }
      },
      true);
  return real(words);
}

/// The tickets are taken first, since a task may be freed as the wait ends.
template <TicketOf ticket_of>
Word wait_for(std::span<const Word> awaited, const Real& real, const Words& words) {
  const InStarpu call;
  if (!call.is_programs) return real(words);
  std::vector<Index> tickets;
  with_session([&](Session& session) {
    for (const Word each : awaited) tickets.push_back(ticket_of(session, each, false));
  });
  const Word result = real(words);
  with_session([&](Session& session) {
    for (const Index ticket : tickets) {
      if (const Index note = session.journal.ticket(ticket).note; note != absent)
        session.wait().after.push_back(note);
    }
  });
  return result;
}

template <TicketOf ticket_of>
Word wait_for_one(const Real& real, const Words& words) {
  return wait_for<ticket_of>({words.data(), 1}, real, words);
}

template <TicketOf ticket_of, std::size_t count_position>
Word wait_for_several(const Real& real, const Words& words) {
  return wait_for<ticket_of>(array_of(words[count_position], words[1 - count_position]), real,
                             words);
}

Word wait_for_all(const Real& real, const Words& words) {
  const InStarpu call;
  const Word result = real(words);
  if (!call.is_programs) return result;
  with_session([](Session& session) {
    auto& waits_for = session.wait().waits_for;
    waits_for = std::max(waits_for, tasks::Entry::all_tasks);
  });
  return result;
}

/// A wait that only keeps the program from running too far ahead.
Word throttle(const Real& real, const Words& words) {
  const InStarpu call;
  return real(words);
}

Word notify_tag(const Real& real, const Words& words) {
  const InStarpu call;
  with_session([&](Session& session) {
    session.journal.ticket(tag_ticket(session, words[0], true)).note = session.cause();
  });
  return real(words);
}

Word remove_tag(const Real& real, const Words& words) {
  with_session([&](Session& session) { session.tag_tickets.erase(words[0]); });
  return real(words);
}

Word unsupported(const Real& real, const Words& words) {
  with_session(
      [](Session&) {
        throw std::runtime_error(
            "it restarts tags or delays the end of tasks, which cannot be recorded");
      },
      true);
  return real(words);
}

Word shut_down(const Real& real, const Words& words) {
  const Word result = wait_for_all(real, words);
  write_session();
  return result;
}

}  // namespace

ORRERY_WRAP_STARPU(task_create, make_task<true>)
ORRERY_WRAP_STARPU(task_init, make_task<false>)
ORRERY_WRAP_STARPU(task_dup, copy_task)
ORRERY_WRAP_STARPU(task_submit, submit<true>)
ORRERY_WRAP_STARPU(task_submit_to_ctx, submit<true>)
ORRERY_WRAP_STARPU(task_submit_line, submit<true>)
ORRERY_WRAP_STARPU(task_submit_nodeps, submit<false>)
ORRERY_WRAP_STARPU(task_declare_deps_array, declare<task_ticket>)
ORRERY_WRAP_STARPU(tag_declare_deps_array, declare<tag_ticket>)
ORRERY_WRAP_STARPU(task_wait, wait_for_one<task_ticket>)
ORRERY_WRAP_STARPU(tag_wait, wait_for_one<tag_ticket>)
ORRERY_WRAP_STARPU(task_wait_array, wait_for_several<task_ticket, 1>)
ORRERY_WRAP_STARPU(tag_wait_array, wait_for_several<tag_ticket, 0>)
ORRERY_WRAP_STARPU(task_wait_for_all, wait_for_all)
ORRERY_WRAP_STARPU(task_wait_for_all_in_ctx, wait_for_all)
ORRERY_WRAP_STARPU(task_wait_for_no_ready, throttle)
ORRERY_WRAP_STARPU(task_wait_for_n_submitted, throttle)
ORRERY_WRAP_STARPU(tag_notify_from_apps, notify_tag)
ORRERY_WRAP_STARPU(tag_remove, remove_tag)
ORRERY_WRAP_STARPU(tag_restart, unsupported)
ORRERY_WRAP_STARPU(tag_notify_restart_from_apps, unsupported)
ORRERY_WRAP_STARPU(task_declare_end_deps_array, unsupported)
ORRERY_WRAP_STARPU(task_end_dep_add, unsupported)
ORRERY_WRAP_STARPU(shutdown, shut_down)

// A list of any length cannot be passed on as it is.
#define ORRERY_WRAP_STARPU_LIST(name)                                                        \
  extern "C" void starpu_##name(Word own, unsigned count, ...) {                             \
    std::vector<Word> others(count);                                                         \
    std::va_list list;                                                                       \
    va_start(list, count);                                                                   \
    for (Word & other : others) other = va_arg(list, Word);                                  \
    va_end(list);                                                                            \
    starpu_##name##_array(own, count, reinterpret_cast<Word>(others.data()), 0, 0, 0, 0, 0); \
  }

ORRERY_WRAP_STARPU_LIST(task_declare_deps)
ORRERY_WRAP_STARPU_LIST(tag_declare_deps)

}  // namespace orrery::recorder::starpu
