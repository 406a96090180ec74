#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What a rank's file holds. docs/reference/recordings.md describes its bytes.

namespace orrery::recording {

inline constexpr long recording_format = 2;
inline constexpr std::string_view magic = "orrery calls ";
inline constexpr std::size_t max_block_bytes = std::size_t{16} << 20;
inline constexpr long max_recorded_ranks = 65'536;
inline constexpr long max_streams_a_rank = 1024;

/// Environment variables by which `orrery record` gives the recorder its folder and the run's id.
/// Open MPI passes those with its prefix on to other nodes.
inline constexpr const char* folder_variable = "OMPI_ORRERY_RECORD_FOLDER";
inline constexpr const char* run_variable = "OMPI_ORRERY_RECORD_RUN";

inline constexpr const char* manifest_name = "recording.json";
/// A process that could not be recorded writes the reason to this file.
inline constexpr const char* refusal_name = "not-recorded.txt";
inline std::string calls_name(long rank) { return "rank-" + std::to_string(rank) + ".calls"; }
inline std::string activity_name(long rank) { return "rank-" + std::to_string(rank) + ".running"; }

enum class Record : std::uint8_t {
  header,
  site,
  communicator,
  call,
  tally,
  aside,
  gpu,
  stream,
  membership,
  gpu_call,
  gpu_work
};

enum class Operation : std::uint8_t {
  send,
  /// A synchronous send completes only once its receive is posted; a buffered one never waits.
  synchronous_send,
  buffered_send,
  receive,
  probe,
  wait,
  /// Completes a request whose message was never transferred.
  cancelled,
  finalize,
  barrier,
  bcast,
  reduce,
  allreduce,
  reduce_scatter,
  allgather,
  alltoall,
  gather,
  scatter,
  scan,
  /// Each member names what it sends to whom, as in MPI_Alltoallv.
  exchange,
  /// One-sided transfers, in which the peer takes no part.
  put,
  get,
  /// Calls of the GPU's runtime. A launch adds any kernels or copies to a stream. An event's
  /// number is the `tag`. Without one, `synchronize` waits for its stream.
  launch,
  record_event,
  wait_for_event,
  synchronize,
  synchronize_gpu
};

constexpr bool is_send(Operation operation) { return operation <= Operation::buffered_send; }
constexpr bool is_one_sided(Operation operation) {
  return operation == Operation::put || operation == Operation::get;
}
constexpr bool is_collective(Operation operation) {
  return operation >= Operation::barrier && operation < Operation::put;
}
constexpr bool is_of_gpu(Operation operation) { return operation >= Operation::launch; }

/// Where a message's data is. NCCL and RCCL send it from the GPU, in the order of a stream.
enum class Buffer : std::uint8_t { host, gpu, stream };

/// Marks an absent peer, tag or request.
inline constexpr std::int32_t none = -1;

/// One call, or a part of one that does several things.
struct Call {
  Operation operation = Operation::finalize;
  /// Whether it belongs to the same MPI call as the previous Call.
  bool continues = false;
  std::int32_t site = 0;
  std::int32_t communicator = 0;
  /// The other end or the root, as a rank of MPI_COMM_WORLD. A wildcard is resolved by its wait.
  std::int32_t peer = none;
  std::int32_t tag = none;
  /// `none` for a blocking call. Numbers are reused, so that loop iterations record identically.
  std::int32_t request = none;
  /// For a collective, like the run table's `bytes`; for gather and scatter, the member's part.
  std::int64_t bytes = 0;
  Buffer buffer = Buffer::host;

  /// Whether it has a GpuCall.
  bool uses_stream() const { return is_of_gpu(operation) || buffer == Buffer::stream; }
};

/// What a call that uses a stream has besides. Times are on the machine's monotonic clock.
struct GpuCall {
  std::int32_t stream = 0;
  /// The number by which GpuWork refers to it, or 0.
  std::int64_t launch = 0;
  std::int64_t entered_nanoseconds = 0;
  std::int64_t returned_nanoseconds = 0;
  /// Whether it returns only when its copy to or from the host has ended.
  bool blocks = false;
};

/// `communication` is a kernel of NCCL or RCCL.
enum class Work : std::uint8_t {
  kernel,
  communication,
  fill,
  to_device,
  to_host,
  within_gpu,
  between_gpus
};

constexpr bool is_copy(Work work) { return work >= Work::to_device; }

/// A kernel or copy as the GPU timed it, which is known only some time after its launch.
struct GpuWork {
  Work kind = Work::kernel;
  std::int64_t launch = 0;
  /// It has the kernel's name as its function.
  std::int32_t site = 0;
  std::int64_t bytes = 0;
  std::int64_t start_nanoseconds = 0;
  std::int64_t end_nanoseconds = 0;
  /// A copy to pageable memory holds even a call that is asynchronous by its name.
  bool blocks = false;
};

struct Gpu {
  std::string name{};
  /// Equal for all ranks of a machine that use it.
  std::string address{};
};

/// A GPU's default stream waits for its blocking streams, and they wait for it.
struct StreamKind {
  enum Order : std::uint8_t { is_default, blocking, nonblocking };

  std::int32_t gpu = 0;
  Order order = is_default;
};

/// A rank's seat in a communicator of NCCL or RCCL, whose other members it does not know. Calls
/// name their peers by their seats.
struct Membership {
  std::uint64_t communicator = 0;
  std::int32_t seats = 1;
  std::int32_t seat = 0;
  /// As the run table names it.
  std::string library{};
};

/// One message of an exchange.
struct Share {
  std::int32_t peer = 0;
  std::int64_t bytes = 0;
};

constexpr double seconds_in(std::int64_t nanoseconds) {
  return 1e-9 * static_cast<double>(nanoseconds);
}

/// The parts of an Interval that most calls lack.
struct Aside {
  /// The time in calls that are not modelled, by the wall clock and by the thread's CPU clock.
  std::int64_t unmodelled_wall_nanoseconds = 0;
  std::int64_t unmodelled_thread_nanoseconds = 0;
  /// The CPU time of the threads that call no MPI: while the calling thread was outside MPI, while
  /// it polled in vain, and while it was in the previous call.
  std::int64_t workers_outside_nanoseconds = 0;
  std::int64_t workers_in_polls_nanoseconds = 0;
  std::int64_t workers_in_call_nanoseconds = 0;
  /// The number of threads that share that time.
  std::int64_t workers = 0;
  /// How many Calls of other threads ended while this one was in progress.
  std::int64_t overtaking_calls = 0;

  bool operator==(const Aside&) const = default;
};

inline constexpr std::array aside_fields{&Aside::unmodelled_wall_nanoseconds,
                                         &Aside::unmodelled_thread_nanoseconds,
                                         &Aside::workers_outside_nanoseconds,
                                         &Aside::workers_in_polls_nanoseconds,
                                         &Aside::workers_in_call_nanoseconds,
                                         &Aside::workers,
                                         &Aside::overtaking_calls};

/// The time from the start of one recorded call to the start of the next, without the tracer's own.
struct Interval {
  std::int64_t in_mpi_nanoseconds = 0;
  /// The time outside MPI, by the wall clock and by the thread's CPU clock.
  std::int64_t wall_nanoseconds = 0;
  std::int64_t thread_nanoseconds = 0;
  Aside aside{};
};

struct Header {
  std::string run{};
  long rank = 0;
  long ranks = 1;
  /// The MPI library, or else NCCL, as the run table names it, and its own version string.
  std::string library{};
  std::string version{};
  /// Equal for ranks that may share processors.
  std::string machine{};
  /// The CPUs that the rank may run on. Empty if unknown.
  std::vector<long> cpus{};
};

/// A call site, identified by its whole call stack.
struct Site {
  std::uint64_t hash = 0;
  std::string function{};
  std::string caller{};
};

/// Calls and times that are only added up.
struct Tally {
  enum Kind : std::uint8_t {
    empty_poll,
    unmodelled_communication,
    /// Calls that overlapped another thread's, in format 1, which does not say when they started.
    unordered,
    /// Such as file I/O, or a pause of the tracer.
    unmodelled_otherwise,
    tracer,
    /// The rank's whole time, read off the clock apart from all its parts.
    elapsed
  };

  Kind kind = empty_poll;
  std::string function{};
  std::int64_t calls = 0;
  std::int64_t nanoseconds = 0;
};

/// A rank's latest call. It is kept in a memory-mapped file, so that it survives a kill.
struct Activity {
  std::array<char, 48> function;
  std::int32_t is_inside;
  std::int32_t peer;
  std::int32_t tag;
};

}  // namespace orrery::recording
