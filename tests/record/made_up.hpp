#pragma once

#include <cmath>
#include <numeric>
#include <utility>

#include "scenarios/recording/recording.hpp"
#include "scenarios/recording/writer.hpp"

namespace orrery::testing {

/// Writes one rank's file by hand. Each operation has one site, and the world is communicator 0.
class MadeUpRank {
 public:
  MadeUpRank(int own_rank, int ranks)
      : rank(own_rank),
        writer_({.rank = rank, .ranks = ranks, .library = "openmpi"},
                [this](std::string_view bytes) { file_ += bytes; }) {
    std::vector<int> world(ranks);
    std::iota(world.begin(), world.end(), 0);
    writer_.add_communicator(world);
    for (const char* name :
         {"Send",           "Ssend",     "Bsend",    "Recv",   "Probe",   "Wait",
          "Cancel",         "Finalize",  "Barrier",  "Bcast",  "Reduce",  "Allreduce",
          "Reduce_scatter", "Allgather", "Alltoall", "Gather", "Scatter", "Scan",
          "Alltoallv",      "Put",       "Get"})
      writer_.add_site({std::hash<std::string>()(name), std::string("MPI_") + name, "main"});
  }

  MadeUpRank& compute(double seconds) {
    nanoseconds_ += std::lround(1e9 * seconds);
    return *this;
  }

  MadeUpRank& call(recording::Operation operation, int peer = recording::none, long bytes = 0,
                   int request = recording::none, std::span<const recording::Share> shares = {}) {
    const int tag = operation <= recording::Operation::probe ? 0 : recording::none;
    writer_.add_call(
        {operation, false, static_cast<int>(operation), 0, peer, tag, request, bytes, buffer},
        interval(), shares);
    return *this;
  }

  MadeUpRank& wait_for(int request) {
    return call(recording::Operation::wait, recording::none, 0, request);
  }

  std::string finish() {
    call(recording::Operation::finalize);
    return file_;
  }

  const int rank;
  /// Of the next call.
  recording::Aside aside;
  recording::Buffer buffer = recording::Buffer::host;

 protected:
  recording::Interval interval() {
    clock_nanoseconds_ += nanoseconds_;
    return {std::exchange(waited_nanoseconds_, 0), std::exchange(nanoseconds_, 0), 0,
            std::exchange(aside, {})};
  }

  std::string file_;
  recording::RankWriter writer_;
  long nanoseconds_ = 0;
  long waited_nanoseconds_ = 0;
  long clock_nanoseconds_ = 1'000'000;
};

template <class Rank = MadeUpRank>
std::vector<std::string> made_up_files(
    int ranks, const std::function<void(std::type_identity_t<Rank>&)>& program) {
  std::vector<std::string> files;
  for (int rank = 0; rank < ranks; ++rank) {
    Rank own(rank, ranks);
    program(own);
    files.push_back(own.finish());
  }
  return files;
}

inline recording::Recording made_up(int ranks, const std::function<void(MadeUpRank&)>& program) {
  return recording::parse_ranks("made up", made_up_files(ranks, program));
}

}  // namespace orrery::testing
