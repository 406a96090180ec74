#include <stdexcept>

#include "real/record/invocation.hpp"
#include "real/record/starpu/session.hpp"

// StarPU-MPI. Its task insertion sends and receives through these same functions.

namespace orrery::recorder::starpu {
namespace {

enum class Form : std::uint8_t { blocking, request, detached };

/// The world's ranks of a communicator's members.
const std::vector<int>& members_of(Word communicator) {
  Recorder* mpi = active;
  if (mpi == nullptr) throw std::runtime_error("its MPI is not being recorded");
  const std::lock_guard lock(mpi->mutex);
  return mpi->communicator(communicator)->peers;
}

/// The arguments are the handle, maybe a request, the peer and the tag. The communicator is at
/// `communicator`, and a callback and its argument may follow it.
template <bool sends, Form form, std::size_t communicator, bool has_consistency = false>
Word transfer(const Real& real, Words words) {
  static const Real is_consistent("starpu_data_get_sequential_consistency_flag");
  if (is_within_request()) return real(words);
  const InStarpu call;
  constexpr std::size_t peer = form == Form::request ? 2 : 1;
  Index index = absent;
  with_session(
      [&](Session& session) {
        const std::vector<int>& members = members_of(words[communicator]);
        if (int_of(words[peer]) < 0)
          throw std::runtime_error("it receives from any source; name the sender");
        Note note{.kind = sends ? "Send" : "Receive",
                  .more = "Peer: " + std::to_string(members.at(int_of(words[peer]))) +
                          "\nMembers: " + std::to_string(members.size()) +
                          "\nTag: " + std::to_string(static_cast<long>(words[peer + 1])) + '\n',
                  .after = {session.cause()}};
        const bool is_ordered = int_of(is_consistent({words[0]})) != 0 &&
                                (!has_consistency || int_of(words[communicator + 3]) != 0);
        session.journal.add_operand(note, {words[0], mode_letters(sends ? 1 : 2, is_ordered)});
        index = session.journal.add(std::move(note));
        session.journal.uses_starpu_mpi = true;
        if (form == Form::detached)
          follow_callback(words[communicator + 1], words[communicator + 2], index);
      },
      true);
  const Word result = as_one_request([&] { return real(words); });
  with_session([&](Session& session) {
    if (form == Form::request) session.requests[*pointer_of<Word>(words[1])] = index;
    if (form == Form::blocking && call.is_programs) session.wait().after.push_back(index);
  });
  return result;
}

template <bool is_test>
Word wait_for_request(const Real& real, const Words& words) {
  const InStarpu call;
  const Word request = *pointer_of<Word>(words[0]);
  const Word result = real(words);
  if (!call.is_programs || (is_test && *pointer_of<int>(words[1]) == 0)) return result;
  with_session([&](Session& session) {
    if (const auto known = session.requests.extract(request))
      session.wait().after.push_back(known.mapped());
  });
  return result;
}

template <bool is_barrier>
Word wait_for_transfers(const Real& real, const Words& words) {
  const InStarpu call;
  const Word result = real(words);
  if (!call.is_programs) return result;
  with_session(
      [&](Session& session) {
        Journal& journal = session.journal;
        session.wait().waits_for = tasks::Entry::all_tasks_and_transfers;
        if (!is_barrier || std::ssize(members_of(words[0])) != journal.ranks) return;
        // A note with further lines takes no more, so the rank leaves by a second one.
        journal[journal.last()].more = "Enters: yes\n";
        session.wait().more = "Meets: yes\n";
      },
      true);
  return result;
}

Word shut_mpi_down(const Real& real, const Words& words) {
  with_session([](Session&) {}, true);
  with_any_session([](Session& session) { session.journal.uses_starpu_mpi = true; });
  // The launcher may end this process once MPI has ended.
  write_session();
  const InStarpu call;
  return real(words);
}

}  // namespace

ORRERY_WRAP_STARPU(mpi_send, transfer<true, Form::blocking, 3>)
ORRERY_WRAP_STARPU(mpi_send_prio, transfer<true, Form::blocking, 4>)
ORRERY_WRAP_STARPU(mpi_isend, transfer<true, Form::request, 4>)
ORRERY_WRAP_STARPU(mpi_isend_prio, transfer<true, Form::request, 5>)
ORRERY_WRAP_STARPU(mpi_issend, transfer<true, Form::request, 4>)
ORRERY_WRAP_STARPU(mpi_issend_prio, transfer<true, Form::request, 5>)
ORRERY_WRAP_STARPU(mpi_isend_detached, transfer<true, Form::detached, 3>)
ORRERY_WRAP_STARPU(mpi_isend_detached_prio, transfer<true, Form::detached, 4>)
ORRERY_WRAP_STARPU(mpi_issend_detached, transfer<true, Form::detached, 3>)
ORRERY_WRAP_STARPU(mpi_issend_detached_prio, transfer<true, Form::detached, 4>)
ORRERY_WRAP_STARPU(mpi_recv, transfer<false, Form::blocking, 3>)
ORRERY_WRAP_STARPU(mpi_recv_prio, transfer<false, Form::blocking, 4>)
ORRERY_WRAP_STARPU(mpi_irecv, transfer<false, Form::request, 4>)
ORRERY_WRAP_STARPU(mpi_irecv_detached, transfer<false, Form::detached, 3>)
ORRERY_WRAP_STARPU(mpi_irecv_detached_prio, transfer<false, Form::detached, 4>)
ORRERY_WRAP_STARPU(mpi_irecv_detached_sequential_consistency,
                   transfer<false, Form::detached, 3, true>)
ORRERY_WRAP_STARPU(mpi_wait, wait_for_request<false>)
ORRERY_WRAP_STARPU(mpi_test, wait_for_request<true>)
ORRERY_WRAP_STARPU(mpi_wait_for_all, wait_for_transfers<false>)
ORRERY_WRAP_STARPU(mpi_barrier, wait_for_transfers<true>)
ORRERY_WRAP_STARPU(mpi_shutdown, shut_mpi_down)
ORRERY_WRAP_STARPU(mpi_shutdown_comm, shut_mpi_down)

}  // namespace orrery::recorder::starpu
