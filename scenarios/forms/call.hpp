#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace orrery::scenarios {

/// Names a piece of data within one form, from 0.
using Handle = long;

/// How much one kernel has to do.
struct Work {
  /// Its position among the application's kernels.
  std::uint8_t kernel = 0;
  /// It is launched on its own, behind the call's first kernel.
  bool extra_launch = false;
  /// Only this part of it is done.
  float share = 1;
  /// Under the parallel law, for each item.
  double units = 0;
  /// Under the roofline law, the launches that share the units.
  long items = 1;
  /// Buffers that it checks, and bytes that it checks or writes, apart from its units.
  long checked_inputs = 0;
  double touched_bytes = 0;
  /// All that its rank works on with this device, step after step; 0 if that is unknown.
  double working_set_bytes = 0;
};

/// What a device is asked to do, without its buffers. The models cost its work, and the real
/// programs run its function.
struct Call {
  /// Which of the application's functions.
  int function = 0;
  long step = 0;
  /// For the function alone.
  std::array<long, 8> scalars{};
  std::size_t work_count = 0;
  std::array<Work, 3> all_work{};

  std::span<const Work> work() const { return {all_work.data(), work_count}; }
  void add(const Work& more) { all_work.at(work_count++) = more; }

  /// The scalars as a record of the function's own.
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
