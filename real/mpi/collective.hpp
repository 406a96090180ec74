#pragma once

#include <optional>

#include "real/mpi/buffers.hpp"
#include "real/mpi/planned_collective.hpp"

namespace orrery::real::mpi {

/// One rank's part in a collective, bound to its buffers. All ranks of the job must make theirs in
/// the same order. Reductions add floats.
class Collective {
 public:
  Collective(const scenarios::Run& run, const scenarios::Collective& call, Buffers& buffers);

  void run();

  /// What this rank sends in one call.
  scenarios::Counts counts() const;

 private:
  void call_library();

  scenarios::CollectiveKind kind_;
  long bytes_;
  Communicator members_;
  long member_ = rank_in(members_.get());
  long member_count_ = size_of(members_.get());
  Device* device_;
  /// What MPI is given, and on a GPU that is staged the buffers behind them.
  std::byte* input_ = nullptr;
  std::byte* result_ = nullptr;
  std::byte* device_input_ = nullptr;
  std::byte* device_result_ = nullptr;
  /// In bytes.
  scenarios::Range result_range_;
  /// Of reduce_scatter, in floats.
  std::vector<int> block_counts_;
  std::optional<PlannedCollective> planned_;
};

}  // namespace orrery::real::mpi
