#include "real/mpi/parcel.hpp"

#include "real/mpi/gpu_aware.hpp"

namespace orrery::real::mpi {

using scenarios::Direction;

Parcel Parcel::part(scenarios::Range range) const {
  Parcel part{wire + range.first, range.size(), peers};
  for (const Mirror& mirror : mirrors) {
    const scenarios::Range common = mirror.part.clipped_to(range);
    if (common.size() == 0) continue;
    part.mirrors.push_back({mirror.device,
                            mirror.data + (common.first - mirror.part.first),
                            {common.first - range.first, common.end - range.first},
                            mirror.direction});
  }
  return part;
}

void Parcel::start_filling() {
  filled.clear();
  for (const Mirror& mirror : mirrors) {
    mirror.device->copy(wire + mirror.part.first, mirror.data, mirror.part.size(), mirror.direction,
                        Queue::transfer);
    filled.push_back(mirror.device->mark(Queue::transfer));
  }
}

void Parcel::wait_until_filled() {
  for (std::size_t index = 0; index < filled.size(); ++index) {
    mirrors[index].device->wait(filled[index]);
  }
  filled.clear();
}

void Parcel::start_delivery() const {
  for (const Mirror& mirror : mirrors) {
    mirror.device->copy(mirror.data, wire + mirror.part.first, mirror.part.size(), mirror.direction,
                        Queue::transfer);
  }
}

void Parcel::wait_until_delivered() const {
  for (const Mirror& mirror : mirrors) mirror.device->synchronize(Queue::transfer);
}

bool is_staged(const scenarios::Run& run, const Device& device) {
  if (device.shares_host_memory() || run.ranks() == 1) return false;
  if (run.transfer != scenarios::Transfer::direct) return true;
  require_mpi_to_read(device);
  return false;
}

Mailbox::Mailbox(const scenarios::Run& run, Device& device, long bytes)
    : device_(&device),
      data_(device, Memory::device, bytes),
      pinned_(device, Memory::host, is_staged(run, device) ? bytes : 0) {}

Parcel Mailbox::to(int peer, long bytes) const { return parcel(peer, bytes, Direction::to_host); }

Parcel Mailbox::from(int peer, long bytes) const {
  return parcel(peer, bytes, Direction::to_device);
}

Parcel Mailbox::parcel(int peer, long bytes, Direction direction) const {
  if (pinned_.data() == nullptr) return {data(), bytes, {peer}};
  return {pinned_.data(), bytes, {peer}, {{device_, data(), {0, bytes}, direction}}};
}

}  // namespace orrery::real::mpi
