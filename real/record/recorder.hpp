#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <queue>

#include "real/record/call_sites.hpp"
#include "real/record/rank_files.hpp"
#include "real/record/stopwatch.hpp"

namespace orrery::recorder {

using recording::Call;
using recording::none;
using recording::Operation;

struct Communicator {
  std::int32_t index = 0;
  /// The ranks of the world that its own ranks stand for.
  std::vector<int> peers{};
  bool is_inter = false;
  /// It reaches into another job, so nothing on it can be recorded.
  bool is_foreign = false;

  /// None for a wildcard, and for no process.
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
  /// It shares a request with the one before it, as the halves of MPI_Isendrecv do.
  bool ends_with_previous = false;
};

/// All that one process keeps between its calls.
class Recorder {
 public:
  Recorder(const std::string& folder, const std::string& run, const Abi& mpi_abi);

  /// Makes one that it has not seen known.
  const std::shared_ptr<const Communicator>& communicator(Word handle);
  void forget_communicator(Word handle) { communicators_.erase(abi.handle(handle)); }

  /// The lowest that is free.
  std::int32_t take_request_number();
  void free_request_number(std::int32_t number) { free_numbers_.push(number); }

  void count(recording::Tally::Kind kind, const char* function, std::int64_t nanoseconds);
  void write_tallies();

  const Abi abi;
  /// For all else here. No thread holds it inside MPI.
  std::mutex mutex;
  long threads_inside = 0;
  RankFiles files;
  recording::RankWriter writer;
  CallSites sites;
  Stopwatch stopwatch;
  /// By handle. A library may give all the sends that ended at once the same one.
  std::multimap<Word, Request> requests;
  std::map<Word, Transfer> persistent;
  /// By the handles that MPI_Mprobe gave.
  std::map<Word, Request> probed;

 private:
  std::map<Word, std::shared_ptr<const Communicator>> communicators_;
  std::priority_queue<std::int32_t, std::vector<std::int32_t>, std::greater<>> free_numbers_;
  std::int32_t request_numbers_ = 0;
  std::map<std::pair<recording::Tally::Kind, const char*>, recording::Tally> tallies_;
};

}  // namespace orrery::recorder
