#pragma once

#include <vector>

#include "real/mpi/world.hpp"
#include "scenarios/collectives/algorithms.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::real::mpi {

/// One of Orrery's own algorithms, done with point-to-point messages under any MPI. The buffers are
/// laid out as MPI's call has them, and reduce_scatter leaves its block in its place in the vector.
class PlannedCollective {
 public:
  /// Without `has_contents` only the messages are sent.
  PlannedCollective(const scenarios::CollectiveCall& call, MPI_Comm members, std::byte* input,
                    std::byte* result, bool has_contents);

  void run();

  /// The same without blocking: `advance` says whether it has ended.
  void start();
  bool advance();

  const scenarios::Counts& counts() const { return counts_; }

 private:
  struct Turn {
    std::vector<scenarios::Delivery> sends;
    std::vector<scenarios::Delivery> receives;
  };

  /// Calls `visit` with each unbroken part of the piece.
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
  /// For what cannot be sent from its place, or received into it.
  std::vector<std::byte> scratch_;
  Requests requests_;
};

}  // namespace orrery::real::mpi
