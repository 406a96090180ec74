#pragma once

#include <optional>

#include "real/mpi/buffers.hpp"
#include "real/mpi/planned_collective.hpp"

namespace orrery::real::mpi {

/// One rank's part in a collective, bound to its buffers. Reductions add floats.
class Collective {
 public:
  Collective(const scenarios::Run& run, const scenarios::Collective& call, Buffers& buffers,
             MPI_Comm members);

  void run();

  /// The nonblocking form of run(): `advance` returns whether it has ended.
  void start();
  bool advance();

  /// What this rank sends in one call.
  scenarios::Counts counts() const;

 private:
  void copy(std::byte* to, const std::byte* from, long bytes, scenarios::Direction direction);
  void stage_input();
  void deliver_result();

  /// Makes the nonblocking call if `request` is not null, and otherwise the blocking one.
  void call_library(MPI_Request* request);

  scenarios::CollectiveKind kind_;
  bool lists_counts_;
  long bytes_;
  MPI_Comm members_;
  long member_ = rank_in(members_);
  long member_count_ = size_of(members_);
  Device* device_;
  /// The buffers that MPI is given and, if those are staging buffers, the GPU buffers behind them.
  std::byte* input_ = nullptr;
  std::byte* result_ = nullptr;
  std::byte* device_input_ = nullptr;
  std::byte* device_result_ = nullptr;
  /// In bytes.
  scenarios::Range result_range_;
  /// The receive counts of reduce_scatter, in floats.
  std::vector<int> block_counts_;
  std::optional<PlannedCollective> planned_;
  Requests requests_;
};

}  // namespace orrery::real::mpi
