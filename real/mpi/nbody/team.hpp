#pragma once

#include <memory>
#include <vector>

#include "real/machine.hpp"
#include "real/mpi/parcel.hpp"

namespace orrery::real::mpi {

/// A device and the bodies that it moves.
struct Worker {
  Device* device;
  scenarios::Range bodies;
  Buffer velocities;
  Buffer accelerations;

  /// A CPU's launch returns when it is done, so it comes after all that can overlap with it.
  bool is_cpu() const { return device->shares_host_memory(); }
};

/// The workers of one rank: its devices, and after them the CPU if that has a share of the bodies.
class Team {
 public:
  Team(const scenarios::Run& run, const Devices& devices, scenarios::Range bodies);

  const std::vector<Worker>& workers() const { return workers_; }

  /// The device that copies from one worker's memory to another's, and the direction of that copy.
  static std::pair<Device*, scenarios::Direction> route(const Worker& from, const Worker& to);

  void synchronize(Queue queue) const;

 private:
  std::unique_ptr<Device> cpu_;
  std::vector<Worker> workers_;
};

/// An array of bodies that every worker of a team has a copy of, and that MPI sends from and
/// receives into.
class TeamArray {
 public:
  TeamArray(const scenarios::Run& run, const Team& team, long bodies);

  std::byte* at(const Worker& worker, long body) const;

  /// Gives each worker the bodies that the others have moved, and waits.
  void share_within_team() const;

  /// The team's own bodies, after share_within_team.
  Parcel own_to(int peer, scenarios::Range bodies) const;

  /// Bodies that were received earlier, and are still on the wire.
  Parcel received_to(int peer, scenarios::Range bodies) const;

  Parcel from(int peer, scenarios::Range bodies) const;

 private:
  const Team& team_;
  long body_bytes_;
  /// One for each worker, and one more in pinned memory unless a worker's serves as the wire.
  std::vector<Buffer> copies_;
  /// The worker whose copy is the wire, if any.
  const Worker* wire_worker_ = nullptr;
  std::byte* wire_ = nullptr;
};

}  // namespace orrery::real::mpi
