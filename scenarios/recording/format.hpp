#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What a rank's file holds. docs/recording.md describes its bytes.

namespace orrery::recording {

inline constexpr long recording_format = 1;
inline constexpr std::string_view magic = "orrery calls ";
inline constexpr std::size_t max_block_bytes = std::size_t{16} << 20;
inline constexpr long max_recorded_ranks = 65'536;

/// Where `orrery record` tells the recorder to write, and what marks that run's files.
inline constexpr const char* folder_variable = "ORRERY_RECORD_FOLDER";
inline constexpr const char* run_variable = "ORRERY_RECORD_RUN";

inline constexpr const char* manifest_name = "recording.json";
/// Left by a process that could not be recorded, with the reason.
inline constexpr const char* refusal_name = "not-recorded.txt";
inline std::string calls_name(long rank) { return "rank-" + std::to_string(rank) + ".calls"; }
inline std::string activity_name(long rank) { return "rank-" + std::to_string(rank) + ".running"; }

enum class Record : std::uint8_t { header, site, communicator, call, tally };

enum class Operation : std::uint8_t {
  send,
  /// It ends only once its receive is posted, or never waits for that.
  synchronous_send,
  buffered_send,
  receive,
  probe,
  wait,
  /// Ends a request whose message never went.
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
  exchange
};

constexpr bool is_send(Operation operation) { return operation <= Operation::buffered_send; }
constexpr bool is_collective(Operation operation) { return operation >= Operation::barrier; }

/// For a peer, tag or request.
inline constexpr std::int32_t none = -1;

/// One MPI call, or a part of one that does several things.
struct Call {
  Operation operation = Operation::finalize;
  /// It belongs to the same MPI call as the one before.
  bool continues = false;
  std::int32_t site = 0;
  std::int32_t communicator = 0;
  /// A rank of the world: the other end, or the root. A wildcard is resolved by its wait.
  std::int32_t peer = none;
  std::int32_t tag = none;
  /// None for a blocking call. Numbers are used again, so that loops repeat exactly.
  std::int32_t request = none;
  /// A collective's are as in the run table. For gather and scatter they are the member's own.
  std::int64_t bytes = 0;
};

/// One message of an exchange.
struct Share {
  std::int32_t peer = 0;
  std::int64_t bytes = 0;
};

/// From the start of one recorded call to that of the next.
struct Interval {
  std::int64_t in_mpi_nanoseconds = 0;
  /// Outside MPI, by two clocks.
  std::int64_t wall_nanoseconds = 0;
  std::int64_t thread_nanoseconds = 0;
};

struct Header {
  std::string run{};
  long rank = 0;
  long ranks = 1;
  /// As in the run table, and in the library's own words.
  std::string library{};
  std::string version{};
  /// Equal for ranks that may share processors.
  std::string machine{};
  /// Those that it may run on. Empty if that is unknown.
  std::vector<long> cpus{};
};

/// A place in the program, by its whole call stack.
struct Site {
  std::uint64_t hash = 0;
  std::string function{};
  std::string caller{};
};

/// Calls that are only counted.
struct Tally {
  enum Kind : std::uint8_t { empty_poll, unmodelled, other_thread };

  Kind kind = unmodelled;
  std::string function{};
  std::int64_t calls = 0;
  std::int64_t nanoseconds = 0;
};

/// The whole of a file that is mapped into a rank, so that it outlives a kill.
struct Activity {
  std::array<char, 48> function;
  std::int32_t is_inside;
  std::int32_t peer;
  std::int32_t tag;
};

}  // namespace orrery::recording
