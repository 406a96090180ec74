#pragma once

#include <vector>

#include "real/device.hpp"
#include "scenarios/blocks.hpp"

namespace orrery::real::mpi {

/// A copy of part of a parcel, in memory that MPI is not given, such as a GPU's.
struct Mirror {
  /// The device that makes the copies, in its transfer queue.
  Device* device = nullptr;
  /// Holds the parcel's bytes from `part.first` on.
  std::byte* data = nullptr;
  scenarios::Range part{};
  /// The direction of the copy: to the parcel's `wire` before a send, and from it after a receive.
  scenarios::Direction direction = scenarios::Direction::to_host;
};

/// A buffer to send to some ranks, or to receive from one.
struct Parcel {
  /// The buffer that MPI is given.
  std::byte* wire = nullptr;
  long bytes = 0;
  std::vector<int> peers{};
  std::vector<Mirror> mirrors{};
  /// While `wire` is being filled, the mark of each mirror's copy.
  std::vector<Mark> filled{};

  /// That range of the bytes, as a parcel of its own.
  Parcel part(scenarios::Range range) const;

  /// These start the copies from the mirrors to `wire`, and wait for them.
  void start_filling();
  void wait_until_filled();

  /// These start the copies from `wire` to the mirrors, and wait for them.
  void start_delivery() const;
  void wait_until_delivered() const;
};

/// Whether the device's buffers travel through pinned memory in this run. Throws InputError for
/// `direct` where the MPI library says that it cannot read them.
bool is_staged(const scenarios::Run& run, const Device& device);

/// A device buffer that can be sent or received, with a pinned staging buffer if the run needs one.
class Mailbox {
 public:
  Mailbox(const scenarios::Run& run, Device& device, long bytes);

  std::byte* data() const { return data_.data(); }

  /// Parcels of the buffer's first `bytes`.
  Parcel to(int peer, long bytes) const;
  Parcel from(int peer, long bytes) const;

 private:
  Parcel parcel(int peer, long bytes, scenarios::Direction direction) const;

  Device* device_;
  Buffer data_;
  Buffer pinned_;
};

}  // namespace orrery::real::mpi
