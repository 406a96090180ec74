#include "real/mpi/nbody/team.hpp"

#include <algorithm>

#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::real::mpi {

using scenarios::Direction;
using scenarios::Range;

Team::Team(const scenarios::Run& run, const Devices& devices, Range bodies) {
  const auto add = [&](Device& device, Range own) {
    const long bytes = own.size() * scenarios::body_bytes(run);
    workers_.push_back({&device, own, Buffer(device, Memory::device, bytes),
                        Buffer(device, Memory::device, bytes)});
  };
  const long on_devices = bodies.size() - scenarios::cpu_targets(run, bodies.size());
  for (long index = 0; index < std::ssize(devices); ++index) {
    const Range block = scenarios::block_of(index, std::ssize(devices), on_devices);
    add(*devices[index], {bodies.first + block.first, bodies.first + block.end});
  }
  if (run.cpu_share > 0) {
    cpu_ = this_machine().open_cpu(run, this_machine().cores());
    add(*cpu_, {bodies.first + on_devices, bodies.end});
  }
}

std::pair<Device*, Direction> Team::route(const Worker& from, const Worker& to) {
  if (to.is_cpu()) return {from.device, Direction::to_host};
  return {to.device, from.is_cpu() ? Direction::to_device : Direction::between_devices};
}

void Team::synchronize(Queue queue) const {
  for (const Worker& worker : workers_) worker.device->synchronize(queue);
}

TeamArray::TeamArray(const scenarios::Run& run, const Team& team, long bodies)
    : team_(team), body_bytes_(scenarios::body_bytes(run)) {
  const std::vector<Worker>& workers = team.workers();
  Device& first = *workers.front().device;
  for (const Worker& worker : workers) {
    // Beside a GPU the CPU's copy is pinned, so that copies to and from it can overlap.
    copies_.emplace_back(worker.is_cpu() ? first : *worker.device,
                         worker.is_cpu() ? Memory::host : Memory::device, bodies * body_bytes_);
  }
  if (!is_staged(run, first)) {
    wire_worker_ = &workers.front();
  } else if (workers.back().is_cpu()) {
    wire_worker_ = &workers.back();
  } else {
    copies_.emplace_back(first, Memory::host, bodies * body_bytes_);
  }
  wire_ = wire_worker_ ? at(*wire_worker_, 0) : copies_.back().data();
}

std::byte* TeamArray::at(const Worker& worker, long body) const {
  return copies_[&worker - team_.workers().data()].at(body * body_bytes_);
}

void TeamArray::share_within_team() const {
  if (team_.workers().size() == 1) return;
  for (const Worker& from : team_.workers()) {
    for (const Worker& to : team_.workers()) {
      if (&from == &to || from.bodies.size() == 0) continue;
      const auto [device, direction] = Team::route(from, to);
      device->copy(at(to, from.bodies.first), at(from, from.bodies.first),
                   from.bodies.size() * body_bytes_, direction, Queue::transfer);
    }
  }
  team_.synchronize(Queue::transfer);
}

Parcel TeamArray::received_to(int peer, Range bodies) const {
  return {wire_ + bodies.first * body_bytes_, bodies.size() * body_bytes_, {peer}};
}

Parcel TeamArray::own_to(int peer, Range bodies) const {
  Parcel parcel = received_to(peer, bodies);
  if (wire_worker_) return parcel;
  for (const Worker& worker : team_.workers()) {
    const Range part{(worker.bodies.first - bodies.first) * body_bytes_,
                     (worker.bodies.end - bodies.first) * body_bytes_};
    parcel.mirrors.push_back(
        {worker.device, at(worker, worker.bodies.first), part, Direction::to_host});
  }
  return parcel;
}

Parcel TeamArray::from(int peer, Range bodies) const {
  Parcel parcel = received_to(peer, bodies);
  for (const Worker& worker : team_.workers()) {
    if (&worker == wire_worker_) continue;
    const auto [device, direction] = wire_worker_ ? Team::route(*wire_worker_, worker)
                                                  : std::pair(worker.device, Direction::to_device);
    parcel.mirrors.push_back({device, at(worker, bodies.first), {0, parcel.bytes}, direction});
  }
  return parcel;
}

}  // namespace orrery::real::mpi
