#include "real/record/invocation.hpp"

// Handles calls that a replay does not model. They are counted, and their time is kept.

namespace orrery::recorder {
namespace {

template <recording::Tally::Kind kind, std::size_t request_position>
void keep_call(Invocation& call) {
  if (!call.forward()) return;
  call.keep(kind);
  call.start_unrecorded(request_position);
}

template <std::size_t request_position = 0>
constexpr auto access_file = keep_call<recording::Tally::unmodelled_otherwise, request_position>;

template <std::size_t request_position = 0>
constexpr auto communicate =
    keep_call<recording::Tally::unmodelled_communication, request_position>;

/// A program may spin on this until a part of a partitioned message has come.
void poll_for_part(Invocation& call) {
  if (!call.forward()) return;
  call.keep();
  if (*pointer_of<int>(call.arguments[2]) == 0) call.found_nothing();
}

}  // namespace

ORRERY_WRAP_BOTH(File_iread, access_file<4>, nonblocking)
ORRERY_WRAP_BOTH(File_iread_all, access_file<4>, nonblocking)
ORRERY_WRAP_BOTH(File_iread_at, access_file<5>, nonblocking)
ORRERY_WRAP_BOTH(File_iread_at_all, access_file<5>, nonblocking)
ORRERY_WRAP_BOTH(File_iread_shared, access_file<4>, nonblocking)
ORRERY_WRAP_BOTH(File_iwrite, access_file<4>, nonblocking)
ORRERY_WRAP_BOTH(File_iwrite_all, access_file<4>, nonblocking)
ORRERY_WRAP_BOTH(File_iwrite_at, access_file<5>, nonblocking)
ORRERY_WRAP_BOTH(File_iwrite_at_all, access_file<5>, nonblocking)
ORRERY_WRAP_BOTH(File_iwrite_shared, access_file<4>, nonblocking)
ORRERY_WRAP_BOTH(File_read, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_read_all, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_read_at, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_read_at_all, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_read_shared, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_write, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_write_all, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_write_at, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_write_at_all, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_write_shared, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_read_ordered, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_read_all_begin, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_read_at_all_begin, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_read_ordered_begin, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_write_ordered, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_write_all_begin, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_write_at_all_begin, access_file<>, blocking)
ORRERY_WRAP_BOTH(File_write_ordered_begin, access_file<>, blocking)
ORRERY_WRAP(File_open, access_file<>, blocking)
ORRERY_WRAP(File_close, access_file<>, blocking)
ORRERY_WRAP(File_sync, access_file<>, blocking)
ORRERY_WRAP(File_set_view, access_file<>, blocking)
ORRERY_WRAP(File_set_size, access_file<>, blocking)
ORRERY_WRAP(File_preallocate, access_file<>, blocking)
ORRERY_WRAP(File_set_info, access_file<>, blocking)
ORRERY_WRAP(File_set_atomicity, access_file<>, blocking)
ORRERY_WRAP(File_seek_shared, access_file<>, blocking)
ORRERY_WRAP(File_read_all_end, access_file<>, blocking)
ORRERY_WRAP(File_read_at_all_end, access_file<>, blocking)
ORRERY_WRAP(File_read_ordered_end, access_file<>, blocking)
ORRERY_WRAP(File_write_all_end, access_file<>, blocking)
ORRERY_WRAP(File_write_at_all_end, access_file<>, blocking)
ORRERY_WRAP(File_write_ordered_end, access_file<>, blocking)
ORRERY_WRAP(Psend_init, communicate<8>, persistent)
ORRERY_WRAP(Precv_init, communicate<8>, persistent)
ORRERY_WRAP(Pready, communicate<>, blocking)
ORRERY_WRAP(Pready_range, communicate<>, blocking)
ORRERY_WRAP(Pready_list, communicate<>, blocking)
ORRERY_WRAP(Parrived, poll_for_part, polling)
ORRERY_WRAP(Comm_spawn, communicate<>, blocking)
ORRERY_WRAP(Comm_spawn_multiple, communicate<>, blocking)
ORRERY_WRAP(Comm_accept, communicate<>, blocking)
ORRERY_WRAP(Comm_connect, communicate<>, blocking)
ORRERY_WRAP(Comm_join, communicate<>, blocking)

}  // namespace orrery::recorder
