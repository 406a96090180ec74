#pragma once

#include <vector>

#include "real/mpi/parcel.hpp"
#include "real/mpi/world.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::real::mpi {

/// Sends and receives that are run together repeatedly, by the run's `mode` and `transfer`. Two
/// ranks must list the parcels between them, and run their exchanges, in the same order.
class Exchange {
 public:
  Exchange(const scenarios::Run& run, const std::vector<Parcel>& sends,
           const std::vector<Parcel>& receives, bool in_background = false);

  /// The data to send must be ready. In blocking mode nothing happens until `finish`.
  void start();

  /// Afterwards every mirror has the received data, and the send buffers may be changed.
  void finish();

  /// Finishes only if all messages have completed. Not for blocking mode.
  bool try_to_finish();

  /// Adds the messages that this rank sends in one exchange.
  void count(scenarios::Counts& counts) const;

 private:
  /// One MPI_Sendrecv. Either side may be absent.
  struct Turn {
    Parcel* send = nullptr;
    int destination = MPI_PROC_NULL;
    Parcel* receive = nullptr;
  };

  void make_persistent_requests();
  void plan_turns();
  void take_turns();
  void deliver_as_received();

  scenarios::Mode mode_;
  /// MPI keeps messages between two ranks in order, so two tags are enough: one for the foreground
  /// and one for the background.
  int tag_;
  /// One for each chunk.
  std::vector<Parcel> sends_;
  std::vector<Parcel> receives_;
  bool delivers_ = false;
  scenarios::Counts sent_;
  /// The receives, then the sends.
  Requests requests_;
  std::vector<Turn> turns_;
};

}  // namespace orrery::real::mpi
