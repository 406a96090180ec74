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

/// Where a message's data is, which decides the cost of staging it through host memory.
enum class Residence : std::uint8_t {
  /// In host memory already, or only needed there.
  host,
  /// On GPUs that the rank's other messages use as well, so the copies are serialised.
  same_devices,
  /// On one GPU, while other messages are on others.
  own_device,
  /// In equal parts on all the rank's GPUs.
  split
};

/// A kernel launch. Consecutive ones are launched together.
struct Compute {
  /// An index among the rank's workers. A threaded kernel on a CPU uses them all.
  long worker = 0;
  const Call* call = nullptr;
  std::span<const Access> operands{};
  /// Whether it runs on the rank's CPU cores, alongside its GPUs.
  bool on_helping_cpu = false;
  /// Whether the rank waits for this launch itself, and not only for a later one.
  bool awaited = true;
  /// Whether it depends on a Copy to its worker.
  bool reads_copy = false;
  /// The bytes to transfer if the device is on another node.
  long bytes_in = 0;
  long bytes_out = 0;
};

struct Copy {
  /// The worker that the copy occupies. If unset, it occupies the rank itself.
  std::optional<long> worker{};
  Direction direction = Direction::between_devices;
  long bytes = 0;
  Place to{};
  Place from{};
};

/// Messages between two ranks are matched in the order of posting.
struct Send {
  long peer = 0;
  long bytes = 0;
  Place from{};
  /// With `host` right after a send of the same handle, it reuses that send's staged copy.
  Residence residence = Residence::same_devices;
  /// An acknowledgement, which is not counted, and costs only its latency.
  bool control = false;
};

struct Receive {
  long peer = 0;
  long bytes = 0;
  /// Each of these places gets a copy.
  std::span<const Place> to{};
  Residence residence = Residence::same_devices;
};

/// Waits for all that the rank has started of one kind. `messages` includes copies and CPU kernels.
enum class Wait : std::uint8_t { messages, devices };

/// A blocking call, which every member makes with the same values.
struct Collective {
  CollectiveKind kind = CollectiveKind::barrier;
  /// The same meaning as the run table's `bytes` column.
  long bytes = 0;
  Library library = Library::openmpi;
  Algorithm algorithm = Algorithm::automatic;
  /// The members' ranks, with the root first. Empty means all ranks in order.
  std::span<const long> members{};
  Place from{};
  Place to{};
  /// False for a call that only synchronises the ranks; a real program leaves its time out.
  bool timed = true;
  /// Whether a reduce_scatter is MPI_Reduce_scatter, and not MPI_Reduce_scatter_block.
  bool lists_counts = false;
};

/// A barrier or allgather over all ranks, as the built-in programs call it.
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

/// Messages and collectives between `begin` and `end` run in order, after earlier background ones,
/// while the rank continues. The rank may `wait` for them in a later step.
enum class Background : std::uint8_t { begin, end, wait };

using RankOperation = std::variant<Compute, Copy, Send, Receive, Wait, Collective, WorldCall,
                                   EndOfRound, BeginPhase, Background>;

/// Receives a rank's operations. What an operation points to is valid only during the call.
using Sink = std::function<void(const RankOperation&)>;

/// What each rank of an MPI program does. A rank ends each step by waiting for all that it started,
/// except background communication.
class Program : public Form {
 public:
  virtual void operations(long step, long rank, const Sink& sink) const = 0;

  /// The flow that it was derived from, if any.
  virtual const TaskFlow* source() const { return nullptr; }
};

}  // namespace orrery::scenarios
