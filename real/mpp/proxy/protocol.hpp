#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "real/launch.hpp"
#include "scenarios/exchange.hpp"

// The protocol between the head and its proxies. An event is a notice, then one message for each
// argument under the event's own tag, then one reply. The message counts match LLVM's plugin.

namespace orrery::real::mpp {

inline constexpr int notice_tag = 0;
inline constexpr int reply_tag = 1;
inline constexpr int first_event_tag = 2;

/// Each comment lists the arguments that follow the notice.
enum class EventKind : std::uint8_t {
  describe,           ///< none
  allocate,           ///< bytes, memory
  release,            ///< address, memory
  copy_to_device,     ///< address, bytes, queue, fragments
  copy_from_device,   ///< address, bytes, queue; answered by an acceptance and fragments
  copy_inside,        ///< address, bytes, queue, source device, source address
  send_to_peer,       ///< address, bytes, queue, peer
  receive_from_peer,  ///< address, bytes, queue, peer
  launch,             ///< function, size of the call, count of operands, call, addresses, extents
  synchronize,        ///< queue; answered by an acceptance
  count_energy,       ///< none; Orrery's own, outside the timed steps
  exit                ///< none, and no reply
};

struct Notice {
  EventKind kind = EventKind::exit;
  int tag = 0;
  /// An index among the proxy's own devices.
  int device = 0;
};

enum class Outcome : std::uint8_t { done, bad_input, failed };

struct Reply {
  int tag = 0;
  Outcome outcome = Outcome::done;
  std::byte* address = nullptr;
  /// A description, a number of joules or an error. It is null-terminated, and the bytes after the
  /// null are not sent.
  std::array<char, 1000> text{};
};

/// What a launch sends about an operand besides its address.
struct Extent {
  long bytes;
  Handle handle;
};

inline scenarios::Range fragment_of(long index, long bytes) {
  return scenarios::block_of(index, scenarios::fragments(bytes), bytes);
}

}  // namespace orrery::real::mpp
