#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "real/launch.hpp"
#include "scenarios/run.hpp"

namespace orrery::real {

/// A run computed a wrong result. It must end as an error, never as a row of the run table.
class WrongAnswer : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// `host` is pinned, and is what MPI may be given when it cannot read a GPU's memory.
enum class Memory : std::uint8_t { device, host };

/// Like GPU streams: work in a queue runs in order, and queues overlap. Kernels go to `compute`.
enum class Queue : std::uint8_t { compute, transfer };

/// Like a GPU event: reached once the work queued before it is done. The default marks no work.
struct Mark {
  Queue queue = Queue::compute;
  long serial = 0;
};

/// One GPU, or some CPU cores. A call may return before its work is done, as on a GPU, or do it at
/// once, as on a CPU: runtimes must be right either way. They never read or write what they
/// allocate except through these calls and MPI, because a simulated device has no contents.
///
/// Several threads may use one device if each queue has one thread at a time.
class Device {
 public:
  virtual ~Device() = default;

  /// Such as "NVIDIA H100 80GB HBM3", and the library that drives it, such as "CUDA 13.0".
  virtual std::string name() const = 0;
  virtual std::string library() const = 0;

  /// True for a CPU, whose "device" memory any MPI can send with no staging.
  virtual bool shares_host_memory() const = 0;

  /// False for a simulated device: nothing is then loaded into buffers and no answer is checked.
  virtual bool computes() const { return true; }

  /// False for a real GPU, whose memory only a GPU-aware MPI can be given.
  virtual bool readable_by_any_mpi() const { return shares_host_memory() || !computes(); }

  /// Use Buffer instead.
  virtual std::byte* allocate(Memory memory, long bytes) = 0;
  virtual void release(Memory memory, std::byte* data) noexcept = 0;

  /// `between_devices` copies within this device, or to or from another device of this process.
  virtual void copy(std::byte* to, const std::byte* from, long bytes,
                    scenarios::Direction direction, Queue queue) = 0;

  /// Launches independent calls of the run's functions: one after another on a GPU, or split in
  /// blocks over a CPU's threads. A call without work launches an empty kernel.
  virtual void launch(std::span<const Launch> launches) = 0;

  virtual Mark mark(Queue queue) = 0;
  virtual bool reached(Mark mark) = 0;
  virtual void wait(Mark mark) = 0;

  /// Makes work added to `queue` from now on wait for `mark`, which must be this device's.
  virtual void order_after(Queue queue, Mark mark) = 0;

  virtual void synchronize(Queue queue) = 0;

  /// Throws WrongAnswer if a finished task went wrong. A CPU throws from the launch instead.
  virtual void check_tasks() = 0;
};

/// Memory that is released with the object, which must not outlive its device.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Device& device, Memory memory, long bytes)
      : data_(bytes > 0 ? device.allocate(memory, bytes) : nullptr, {&device, memory}) {}

  std::byte* data() const { return data_.get(); }
  std::byte* at(long offset_bytes) const { return data_.get() + offset_bytes; }

 private:
  struct Release {
    Device* device;
    Memory memory;
    void operator()(std::byte* data) const { device->release(memory, data); }
  };

  std::unique_ptr<std::byte, Release> data_;
};

/// Copies a value into a device's memory, and waits.
inline void store(Device& device, std::byte* to, std::span<const std::byte> value) {
  device.copy(to, value.data(), static_cast<long>(value.size()), scenarios::Direction::to_device,
              Queue::compute);
  device.synchronize(Queue::compute);
}

/// Copies a value out of a device's memory, and waits.
inline std::vector<std::byte> fetch(Device& device, const Operand& from) {
  std::vector<std::byte> value(from.bytes);
  device.copy(value.data(), from.data, from.bytes, scenarios::Direction::to_host, Queue::compute);
  device.synchronize(Queue::compute);
  return value;
}

}  // namespace orrery::real
