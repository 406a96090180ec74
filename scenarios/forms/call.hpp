#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace orrery::scenarios {

/// Identifies a piece of data within one Program or TaskFlow. Handles are numbered from 0.
using Handle = long;

/// How much one kernel has to do.
struct Work {
  /// An index into the application's kernels.
  std::uint8_t kernel = 0;
  /// Whether the kernel needs a launch of its own, after the call's first kernel.
  bool extra_launch = false;
  /// The fraction of this work that is really done.
  float share = 1;
  /// The amount of work, in the kernel's unit. Under the parallel law it is per item.
  double units = 0;
  /// The number of parallel items or, under the roofline law, of launches that share the units.
  long items = 1;
  /// Work apart from the units: the input buffers checked, and the bytes checked or written.
  long checked_inputs = 0;
  double touched_bytes = 0;
  /// The rank's whole working set on this device, reused step after step; 0 if unknown.
  double working_set_bytes = 0;
};

/// What a device is asked to do, without its buffers. The models cost its work, and the real
/// programs run its function.
struct Call {
  /// Selects one of the application's functions.
  int function = 0;
  long step = 0;
  /// The function's scalar arguments, which nothing else reads.
  std::array<long, 8> scalars{};
  std::size_t work_count = 0;
  std::array<Work, 3> all_work{};

  std::span<const Work> work() const { return {all_work.data(), work_count}; }
  void add(const Work& more) { all_work.at(work_count++) = more; }

  /// Stores a struct of the function's choice in `scalars`.
  template <class Record>
  void pack(const Record& record) {
    static_assert(std::is_trivially_copyable_v<Record> && sizeof record <= sizeof scalars);
    std::memcpy(scalars.data(), &record, sizeof record);
  }

  template <class Record>
  Record unpack() const {
    Record record;
    std::memcpy(static_cast<void*>(&record), scalars.data(), sizeof record);
    return record;
  }
};

}  // namespace orrery::scenarios
