#pragma once

#include <map>
#include <vector>

#include "real/machine.hpp"
#include "scenarios/forms/program.hpp"

namespace orrery::real::mpi {

/// A rank's buffers, each allocated when its Place is first asked for.
class Buffers {
 public:
  Buffers(const scenarios::Form& form, const Devices& devices);

  /// A CPU is one device for all its workers.
  long device_index(long worker) const { return devices_.size() == 1 ? 0 : worker; }
  Device& device(long worker) const { return *devices_[device_index(worker)]; }

  Operand at(scenarios::Place place);

 private:
  /// Carves many small buffers out of a few allocations, since allocating is slow on a GPU.
  class Arena {
   public:
    Arena(Device& device, Memory memory) : device_(&device), memory_(memory) {}
    std::byte* take(long bytes);

   private:
    Device* device_;
    Memory memory_;
    std::vector<Buffer> slabs_;
    long used_bytes_ = 0;
    long slab_bytes_ = 0;
  };

  const scenarios::Form& form_;
  const Devices& devices_;
  /// One for each device, and then one of pinned memory.
  std::vector<Arena> arenas_;
  std::map<std::pair<long, Handle>, Operand> buffers_;
};

}  // namespace orrery::real::mpi
