#include "real/record/starpu/session.hpp"

// The program's own uses of its data.

namespace orrery::recorder::starpu {
namespace {

/// The mode of a wait for all that uses a handle.
constexpr const char* drained = "D";

/// StarPU itself acquires data on no node, to invalidate or evict them in their turn.
bool names_no_node(const Words& words) { return int_of(words[1]) < 0; }

template <bool has_node>
Word acquire(const Real& real, const Words& words) {
  const InStarpu call;
  const Word result = real(words);
  if (!call.is_programs || int_of(result) != 0) return result;
  const std::string mode = has_node && names_no_node(words)
                               ? drained
                               : mode_letters(int_of(words[has_node ? 2 : 1]), true);
  with_session(
      [&](Session& session) { session.journal.add_operand(session.wait(), {words[0], mode}); });
  return result;
}

template <bool has_node, bool has_consistency>
Word acquire_later(const Real& real, Words words) {
  if (is_within_request() || (has_node && names_no_node(words))) return real(words);
  const InStarpu call;
  constexpr std::size_t mode = has_node ? 2 : 1;
  with_session([&](Session& session) {
    Note note{.kind = "Host", .after = {session.cause()}};
    const bool is_ordered = !has_consistency || int_of(words[mode + 3]) != 0;
    session.journal.add_operand(note, {words[0], mode_letters(int_of(words[mode]), is_ordered)});
    follow_callback(words[mode + 1], words[mode + 2], session.journal.add(std::move(note)));
  });
  return as_one_request([&] { return real(words); });
}

std::vector<Word> parts_of(Word whole) {
  static const Real count("starpu_data_get_nb_children");
  static const Real child("starpu_data_get_child");
  std::vector<Word> parts(int_of(count({whole})));
  for (std::size_t position = 0; position < parts.size(); ++position)
    parts[position] = child({whole, position});
  return parts;
}

void drain(Session& session, Word handle, bool waits) {
  if (waits && session.journal.knows(handle))
    session.journal.add_operand(session.wait(), {handle, drained});
}

template <bool waits>
Word unregister(const Real& real, const Words& words) {
  const InStarpu call;
  const Word result = as_one_request([&] { return real(words); });
  with_session([&](Session& session) {
    drain(session, words[0], waits && call.is_programs);
    session.journal.forget(words[0]);
  });
  return result;
}

Word partition(const Real& real, const Words& words) {
  const InStarpu call;
  const Word result = real(words);
  with_session(
      [&](Session& session) {
        drain(session, words[0], call.is_programs);
        for (int position = 0; const Word part : parts_of(words[0]))
          session.journal.note_part(words[0], part, position++);
      },
      true);
  return result;
}

Word unpartition(const Real& real, const Words& words) {
  const InStarpu call;
  std::vector<Word> parts = parts_of(words[0]);
  for (std::size_t next = 0; next < parts.size(); ++next) {
    for (const Word part : parts_of(parts[next])) parts.push_back(part);
  }
  const Word result = real(words);
  // StarPU calls this for the parts too, and the outermost call does all.
  if (!call.is_programs) return result;
  with_session([&](Session& session) {
    for (const Word part : parts) {
      drain(session, part, true);
      session.journal.forget(part);
    }
  });
  return result;
}

}  // namespace

ORRERY_WRAP_STARPU(data_acquire, acquire<false>)
ORRERY_WRAP_STARPU(data_acquire_on_node, acquire<true>)
ORRERY_WRAP_STARPU(data_acquire_try, acquire<false>)
ORRERY_WRAP_STARPU(data_acquire_on_node_try, acquire<true>)
ORRERY_WRAP_STARPU(data_acquire_cb, acquire_later<false, false>)
ORRERY_WRAP_STARPU(data_acquire_on_node_cb, acquire_later<true, false>)
ORRERY_WRAP_STARPU(data_acquire_cb_sequential_consistency, acquire_later<false, true>)
ORRERY_WRAP_STARPU(data_acquire_on_node_cb_sequential_consistency, acquire_later<true, true>)
ORRERY_WRAP_STARPU(data_unregister, unregister<true>)
ORRERY_WRAP_STARPU(data_unregister_no_coherency, unregister<true>)
ORRERY_WRAP_STARPU(data_unregister_submit, unregister<false>)
ORRERY_WRAP_STARPU(data_partition, partition)
ORRERY_WRAP_STARPU(data_unpartition, unpartition)

}  // namespace orrery::recorder::starpu
