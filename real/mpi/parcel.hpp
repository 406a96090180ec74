#pragma once

#include <vector>

#include "real/device.hpp"
#include "scenarios/blocks.hpp"

namespace orrery::real::mpi {

/// A part of a parcel that also lives somewhere MPI is not given, such as on a GPU.
struct Mirror {
  /// Makes the copies, in its transfer queue.
  Device* device = nullptr;
  /// Holds the parcel's bytes from `part.first` on.
  std::byte* data = nullptr;
  scenarios::Range part{};
  /// From the mirror to the wire before a send; from the wire to the mirror after a receive.
  scenarios::Direction direction = scenarios::Direction::to_host;
};

/// A buffer to send to some ranks, or to receive from one.
struct Parcel {
  /// What MPI is given.
  std::byte* wire = nullptr;
  long bytes = 0;
  std::vector<int> peers{};
  std::vector<Mirror> mirrors{};
  /// One for each mirror, while the wire is being filled.
  std::vector<Mark> filled{};

  /// Those bytes of it, as a parcel of their own.
  Parcel part(scenarios::Range range) const;

  /// Starts the copies from the mirrors to the wire, and waits for them.
  void start_filling();
  void wait_until_filled();

  /// Starts the copies from the wire to the mirrors, and waits for them.
  void start_delivery() const;
  void wait_until_delivered() const;
};

/// Whether the device's buffers travel through pinned memory in this run. Throws InputError for
/// `direct` where the MPI library says that it cannot read them.
bool is_staged(const scenarios::Run& run, const Device& device);

/// A device buffer that can be a parcel, with pinned memory behind it if it is staged.
class Mailbox {
 public:
  Mailbox(const scenarios::Run& run, Device& device, long bytes);

  std::byte* data() const { return data_.data(); }

  /// Its first `bytes`.
  Parcel to(int peer, long bytes) const;
  Parcel from(int peer, long bytes) const;

 private:
  Parcel parcel(int peer, long bytes, scenarios::Direction direction) const;

  Device* device_;
  Buffer data_;
  Buffer pinned_;
};

}  // namespace orrery::real::mpi
