#pragma once

#include <memory>
#include <vector>

#include "real/machine.hpp"
#include "real/mpi/parcel.hpp"

namespace orrery::real::mpi {

/// A device and the bodies that it integrates.
struct Worker {
  Device* device;
  scenarios::Range bodies;
  Buffer velocities;
  Buffer accelerations;

  /// A launch on a CPU blocks, so it is issued after everything that can overlap with it.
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

  /// Copies each worker's updated bodies to the other workers, and waits.
  void share_within_team() const;

  /// A parcel of the team's own bodies. It may be sent only after share_within_team.
  Parcel own_to(int peer, scenarios::Range bodies) const;

  /// A parcel of bodies that were received earlier, and are still in MPI's buffer.
  Parcel received_to(int peer, scenarios::Range bodies) const;

  Parcel from(int peer, scenarios::Range bodies) const;

 private:
  const Team& team_;
  long body_bytes_;
  /// One copy for each worker, and one more in pinned memory unless MPI is given a worker's copy.
  std::vector<Buffer> copies_;
  /// The worker whose copy MPI is given, if any.
  const Worker* wire_worker_ = nullptr;
  std::byte* wire_ = nullptr;
};

}  // namespace orrery::real::mpi
