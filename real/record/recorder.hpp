#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <queue>

#include "real/record/call_sites.hpp"
#include "real/record/gpu/log.hpp"
#include "real/record/ledger.hpp"
#include "real/record/rank_files.hpp"

namespace orrery::recorder {

using recording::Call;
using recording::none;
using recording::Operation;

struct Communicator {
  std::int32_t index = 0;
  /// The rank in MPI_COMM_WORLD of each of its ranks.
  std::vector<int> peers{};
  bool is_inter = false;
  /// Whether it includes processes of another job, so that nothing on it can be recorded.
  bool is_foreign = false;

  /// Returns `none` for a wildcard, and for MPI_PROC_NULL.
  std::int32_t world_rank(int rank) const {
    return rank >= 0 && rank < std::ssize(peers) ? peers[rank] : none;
  }
};

/// What a call starts, now or with each MPI_Start.
struct Transfer {
  Call call;
  std::shared_ptr<const Communicator> communicator;
  std::vector<recording::Share> shares{};
};

/// A transfer that has started, with its request's number.
struct Request {
  Call call;
  std::shared_ptr<const Communicator> communicator;
  bool may_be_cancelled = false;
  /// Whether it shares an MPI request with the previous one, as the halves of MPI_Isendrecv do.
  bool ends_with_previous = false;
};

/// A window for one-sided access.
struct Window {
  /// A communicator of its own, so that its synchronisation meets no other call.
  std::shared_ptr<const Communicator> communicator;
  std::vector<Request> unfinished{};
  /// The groups of its last MPI_Win_start and MPI_Win_post, as ranks of MPI_COMM_WORLD.
  std::vector<int> targets{};
  std::vector<int> origins{};
};

/// All that one process keeps between its calls.
class Recorder {
 public:
  /// Without MPI, `mpi_abi` is all zeros.
  Recorder(const std::string& folder, const recording::Header& header, const Abi& mpi_abi,
           std::vector<Opening> first);

  /// Looks the communicator up, and registers it if it is new.
  const std::shared_ptr<const Communicator>& communicator(Word handle);
  void forget_communicator(Word handle) { communicators_.erase(abi.handle(handle)); }

  /// Takes the lowest free number.
  std::int32_t take_request_number();
  void free_request_number(std::int32_t number) { free_numbers_.push(number); }

  const Abi abi;
  /// Guards all other members. No thread holds it while inside MPI.
  std::mutex mutex;
  /// Those that have not been finalised.
  std::vector<Opening> openings;
  RankFiles files;
  recording::RankWriter writer;
  CallSites sites;
  GpuLog gpus{writer};
  Ledger ledger;
  /// By handle. A library may return one handle for all sends that completed immediately.
  std::multimap<Word, Request> requests;
  std::map<Word, Transfer> persistent;
  /// Requests that the replay does not know. Waiting for an empty one takes no time to speak of.
  std::map<Word, std::optional<Unmodelled>> unrecorded;
  /// By the handles that MPI_Mprobe gave.
  std::map<Word, Request> probed;
  std::map<Word, Window> windows;

 private:
  std::map<Word, std::shared_ptr<const Communicator>> communicators_;
  std::priority_queue<std::int32_t, std::vector<std::int32_t>, std::greater<>> free_numbers_;
  std::int32_t request_numbers_ = 0;
};

}  // namespace orrery::recorder
