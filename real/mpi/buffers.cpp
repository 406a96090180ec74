#include "real/mpi/buffers.hpp"

#include <algorithm>

namespace orrery::real::mpi {

std::byte* Buffers::Arena::take(long bytes) {
  // Whole cache lines, so that threads writing neighbouring outputs do not slow each other.
  constexpr long line_bytes = 64;
  constexpr long least_slab_bytes = 256L << 10;
  if (bytes == 0) return nullptr;
  bytes = (bytes + line_bytes - 1) / line_bytes * line_bytes;
  if (used_bytes_ + bytes > slab_bytes_) {
    slab_bytes_ = std::max(bytes, least_slab_bytes);
    slabs_.emplace_back(*device_, memory_, slab_bytes_);
    used_bytes_ = 0;
  }
  used_bytes_ += bytes;
  return slabs_.back().at(used_bytes_ - bytes);
}

Buffers::Buffers(const scenarios::Form& form, const Devices& devices)
    : form_(form), devices_(devices) {
  for (const auto& device : devices) arenas_.emplace_back(*device, Memory::device);
  arenas_.emplace_back(*devices.front(), Memory::host);
}

Operand Buffers::at(scenarios::Place place) {
  const long arena =
      place.worker == scenarios::Place::host ? std::ssize(devices_) : device_index(place.worker);
  const auto [entry, is_new] = buffers_.try_emplace({arena, place.handle});
  if (is_new) {
    const long bytes = form_.bytes(place.handle);
    entry->second = {arenas_[arena].take(bytes), bytes, place.handle};
  }
  return entry->second;
}

}  // namespace orrery::real::mpi
