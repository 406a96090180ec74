#pragma once

#include <functional>
#include <span>
#include <variant>

#include "scenarios/collectives/collective.hpp"
#include "scenarios/forms/task_flow.hpp"

namespace orrery::scenarios {

/// A handle's buffer in the memory of one of the rank's workers, or in pinned memory.
struct Place {
  static constexpr long host = -1;

  Handle handle = 0;
  long worker = 0;
};

/// Where a message's bytes are, which decides what staging them costs.
enum class Residence : std::uint8_t {
  /// In host memory already, or only needed there.
  host,
  /// On GPUs that the rank's other messages use as well, so that the copies follow each other.
  same_devices,
  /// On one GPU, while other messages are on others.
  own_device,
  /// In equal parts on all the rank's GPUs.
  split
};

/// Consecutive ones are launched together.
struct Compute {
  /// Among the rank's. A threaded kernel on a CPU takes them all.
  long worker = 0;
  const Call* call = nullptr;
  std::span<const Access> operands{};
  /// On the rank's cores, beside its GPUs.
  bool on_helping_cpu = false;
  /// The rank waits for this launch itself, and not only for a later one.
  bool awaited = true;
  /// It reads what a Copy brought to its worker.
  bool reads_copy = false;
  /// What must travel if the device is on another node.
  long bytes_in = 0;
  long bytes_out = 0;
};

struct Copy {
  /// The worker whose time it takes. Without one it is the rank's own.
  std::optional<long> worker{};
  Direction direction = Direction::between_devices;
  long bytes = 0;
  Place to{};
  Place from{};
};

/// Messages between two ranks match in their order.
struct Send {
  long peer = 0;
  long bytes = 0;
  Place from{};
  /// `host` right after a send of the same handle shares that one's staging.
  Residence residence = Residence::same_devices;
  /// An acknowledgement, which is not counted, and costs only its latency.
  bool control = false;
};

struct Receive {
  long peer = 0;
  long bytes = 0;
  /// Each gets a copy.
  std::span<const Place> to{};
  Residence residence = Residence::same_devices;
};

/// For all that the rank has started of that kind. `messages` includes copies and a CPU's kernels.
enum class Wait : std::uint8_t { messages, devices };

/// A blocking call, which every member makes with the same values.
struct Collective {
  CollectiveKind kind = CollectiveKind::barrier;
  /// As in the run table.
  long bytes = 0;
  Library library = Library::openmpi;
  Algorithm algorithm = Algorithm::automatic;
  /// Their ranks, with the root first. Empty for all ranks in order.
  std::span<const long> members{};
  Place from{};
  Place to{};
  /// A real program leaves out the time of one that only lines the ranks up.
  bool timed = true;
};

/// The two calls of all ranks that the built-in programs make, whose algorithms are fixed.
struct WorldCall {
  enum Kind : std::uint8_t { barrier, allgather };

  Kind kind = barrier;
  /// This rank's part, split over its GPUs, and all ranks' parts together.
  long bytes = 0;
  long all_bytes = 0;
};

struct EndOfRound {};

/// The rank's time from here on belongs to this phase of its application.
struct BeginPhase {
  int phase = 0;
};

/// The messages and collectives between `begin` and `end` go on in their order, behind earlier such
/// ones, while the rank does what follows. It may `wait` for them in a later step.
enum class Background : std::uint8_t { begin, end, wait };

using RankOperation = std::variant<Compute, Copy, Send, Receive, Wait, Collective, WorldCall,
                                   EndOfRound, BeginPhase, Background>;

/// What an operation points to lasts only for the call.
using Sink = std::function<void(const RankOperation&)>;

/// What each rank of an MPI program does. A rank ends each step by waiting for all that it started,
/// but for the background.
class Program : public Form {
 public:
  virtual void operations(long step, long rank, const Sink& sink) const = 0;

  /// The flow that it was derived from, if any.
  virtual const TaskFlow* source() const { return nullptr; }
};

}  // namespace orrery::scenarios
