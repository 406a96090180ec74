#pragma once

#include <vector>

#include "real/mpi/world.hpp"
#include "scenarios/collectives/algorithms.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::real::mpi {

/// Runs one of Orrery's own collective algorithms with point-to-point messages, under any MPI. The
/// buffers are laid out as for MPI's call, but reduce_scatter leaves its block at that block's
/// position in the vector.
class PlannedCollective {
 public:
  /// Without `has_contents` the messages are sent, but no data is copied or reduced.
  PlannedCollective(const scenarios::CollectiveCall& call, MPI_Comm members, std::byte* input,
                    std::byte* result, bool has_contents);

  void run();

  /// The nonblocking form of run(): `advance` returns whether it has ended.
  void start();
  bool advance();

  const scenarios::Counts& counts() const { return counts_; }

 private:
  struct Turn {
    std::vector<scenarios::Delivery> sends;
    std::vector<scenarios::Delivery> receives;
  };

  /// Calls `visit` with each contiguous part of the piece.
  template <class Visit>
  void for_each_part(const scenarios::Piece& piece, Visit visit) const;

  long bytes_of(const scenarios::Piece& piece) const { return piece.size() * element_bytes_; }
  bool is_unbroken(const scenarios::Piece& piece) const;
  void load();
  void post(const Turn& turn);
  void absorb(const Turn& turn);
  void unload();

  scenarios::CollectiveKind kind_;
  long element_bytes_;
  long part_bytes_;
  MPI_Comm members_;
  long member_ = rank_in(members_);
  long member_count_ = size_of(members_);
  long length_;
  std::byte* input_;
  std::byte* vector_;
  bool has_contents_;
  std::vector<Turn> turns_;
  std::size_t turns_done_ = 0;
  scenarios::Counts counts_;
  /// For pieces that cannot be sent or received in place.
  std::vector<std::byte> scratch_;
  Requests requests_;
};

}  // namespace orrery::real::mpi
