#pragma once

#include <filesystem>
#include <functional>
#include <istream>
#include <map>
#include <memory>
#include <span>

#include "scenarios/collectives/collective.hpp"
#include "scenarios/recording/format.hpp"

namespace orrery::recording {

/// The limit over all ranks, counting each request of an MPI_Waitall. That many take about 1 GB.
inline constexpr long max_events = 16'000'000;

/// Valid for any collective except a gather, scatter or exchange. A scan is assumed to cost the
/// same as an allreduce.
inline scenarios::CollectiveKind kind_of(Operation operation) {
  using scenarios::CollectiveKind;
  static_assert(static_cast<int>(Operation::alltoall) - static_cast<int>(Operation::barrier) ==
                static_cast<int>(CollectiveKind::alltoall));
  if (operation == Operation::scan) return CollectiveKind::allreduce;
  return static_cast<CollectiveKind>(static_cast<int>(operation) -
                                     static_cast<int>(Operation::barrier));
}

/// The clock that timed the computing. The thread's CPU clock is used where ranks shared cores.
enum class Clock : std::uint8_t { wall, thread };

/// A call, completed with what later calls revealed about it. Sites and communicators have the
/// recording's numbers. A wait's `request` is the position of the event that it completes, and a
/// receive that never got a message is `cancelled`.
struct Event : Call {
  /// These times run from the start of the previous event.
  float computing_seconds = 0;
  float in_mpi_seconds = 0;
  float unmodelled_seconds = 0;
  /// The computing of worker threads while the previous event was in progress.
  float beside_seconds = 0;
  /// Its shares or, if it uses a stream, its places.
  std::uint32_t first_share = 0;
  std::uint32_t share_count = 0;
  /// The time of the kernels and copies that it launches.
  float gpu_seconds = 0;

  /// The time before it that no network changes.
  double own_seconds() const { return computing_seconds + beside_seconds + unmodelled_seconds; }
};

/// An entry of one of the recording's streams.
struct Place {
  std::int32_t stream = 0;
  std::int32_t entry = 0;
};

/// A kernel, a copy, or the calls of NCCL that one kernel does together.
struct Queued {
  Work kind = Work::kernel;
  std::int32_t site = 0;
  /// The event that launched it. NCCL's `calls` are the events from that one on.
  std::int32_t launch = 0;
  std::int32_t calls = 0;
  std::int64_t bytes = 0;
  /// It starts no sooner than this after its launch was entered, and after all that it follows.
  float launch_seconds = 0;
  float gap_seconds = 0;
  /// Its time on a GPU that no other rank uses. That of NCCL's calls is for a replay to find.
  float seconds = 0;
  /// The entries of other streams that it follows, among its rank's places.
  std::uint32_t first_awaited = 0;
  std::uint32_t awaited_count = 0;
};

struct Stream {
  std::int32_t rank = 0;
  /// Among those of its rank.
  std::int32_t gpu = 0;
  std::vector<Queued> entries{};
};

struct RecordedRank {
  std::vector<Event> events;
  std::vector<Share> shares;
  std::vector<Place> places{};

  std::span<const Share> shares_of(const Event& event) const {
    if (event.uses_stream()) return {};
    return std::span(shares).subspan(event.first_share, event.share_count);
  }

  /// What the host waits for before the call returns.
  std::span<const Place> awaited_by(const Event& event) const {
    if (!event.uses_stream()) return {};
    return std::span(places).subspan(event.first_share, event.share_count);
  }
  std::span<const Place> awaited_by(const Queued& entry) const {
    return std::span(places).subspan(entry.first_awaited, entry.awaited_count);
  }

  /// Where a call of NCCL is queued.
  Place place_of(const Event& event) const { return places[event.first_share - 1]; }
};

struct Counted {
  double calls = 0;
  double seconds = 0;
};

/// Totals over all ranks.
struct Totals {
  long calls = 0;
  /// Point-to-point messages only.
  long messages = 0;
  double message_bytes = 0;
  long collective_calls = 0;
  double computing_seconds = 0;
  double in_mpi_seconds = 0;
  double unmodelled_seconds = 0;
  /// The part of the computing that only the CPU time of worker threads shows.
  double workers_seconds = 0;
  /// The CPU time of all threads in the computing.
  double core_seconds = 0;
  /// The longest time of any rank, from MPI_Init to MPI_Finalize. It has the tracer's own only if
  /// the rank uses a GPU.
  double wall_seconds = 0;
  /// As the GPUs counted and timed them, with those of NCCL.
  long kernels = 0;
  double kernel_seconds = 0;
  long copies = 0;
  double copied_bytes = 0;
  /// MPI calls whose data is on a GPU.
  long calls_on_gpus = 0;
  /// By Tally::Kind, and then by function.
  std::array<std::map<std::string, Counted>, Tally::elapsed + 1> counted{};
};

/// What `orrery record` was told.
struct Manifest {
  std::string run{};
  std::vector<std::string> command{};
  std::map<std::string, double> sizes{};
};

struct Recording {
  std::string name;
  Manifest manifest{};
  scenarios::Library library = scenarios::Library::openmpi;
  std::string version{};
  Clock clock = Clock::wall;
  /// The number of machines that the ranks ran on.
  long machines = 1;
  std::vector<Site> sites{};
  std::vector<std::vector<long>> communicators{};
  std::vector<RecordedRank> ranks{};
  Totals totals{};
  /// The name that the driver gives its GPUs, and the most that one rank uses.
  std::string gpu{};
  long gpus_a_rank = 0;
  /// Whether ranks took turns on one.
  bool shares_gpus = false;
  std::vector<Stream> streams{};
  /// The library of the calls in streams.
  scenarios::Library stream_library = scenarios::Library::nccl;

  long rank_count() const { return std::ssize(ranks); }
  bool uses_gpus() const { return gpus_a_rank > 0; }

  /// Such as "MPI_Send in solve".
  std::string site_name(std::int32_t site) const;

  /// The cores that a rank keeps busy while it computes.
  double busy_cores() const;

  /// The time of all ranks in unmodelled calls of that kind.
  double seconds_of(Tally::Kind unmodelled) const;

  /// Whether so much of its communication is unmodelled that nothing can be said of another
  /// network.
  bool hides_its_network() const;

  /// Such as "40 calls of MPI_Iallreduce (0.15 s a rank)", the longest first.
  std::string calls_in_words(std::initializer_list<Tally::Kind> unmodelled) const;

  /// The kernels and copies of all ranks.
  std::string gpu_work_in_words() const;

  /// What a replay or a description does not model.
  std::vector<std::string> warnings() const;
};

/// With `drop`, a recording takes the same memory however long the program ran.
enum class Events : std::uint8_t { keep, drop };

/// Reads a folder that `orrery record` wrote, or an OTF2 trace. Throws InputError with the cause.
Recording read_recording(const std::filesystem::path& path, Events events = Events::keep);

/// Where the ranks' files come from.
struct RankFiles {
  /// Returns null if that rank has no file.
  std::function<std::unique_ptr<std::istream>(long rank)> open;
  /// What a rank that never ended did last, in words; empty if that is unknown.
  std::function<std::string(long rank)> last_activity = [](long) { return ""; };
};

Recording read_ranks(const std::string& name, const Manifest& manifest, const RankFiles& files,
                     Events events = Events::keep);

/// Builds a recording from the contents of the ranks' files.
Recording parse_ranks(const std::string& name, std::span<const std::string> contents);

std::string manifest_text(const Manifest& manifest);
Manifest parse_manifest(std::string_view text, const std::string& file_name);

/// Lists the first few items, and says how many more there are.
std::string first_of(const std::vector<std::string>& items);

}  // namespace orrery::recording
