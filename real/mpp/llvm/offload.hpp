#pragma once

#include <atomic>
#include <functional>

#include "real/machine.hpp"
#include "real/trace.hpp"
#include "scenarios/result.hpp"

namespace orrery::real::mpp {

/// A run's OpenMP devices, numbered node by node, and what was done on them. Under LLVM's MPI
/// Proxy Plugin they are on other nodes, which a program does not notice.
class Offload {
 public:
  /// Throws InputError if OpenMP does not have the devices that the run needs.
  explicit Offload(const scenarios::Request& request);

  long count() const { return std::ssize(devices_); }
  Device& operator[](long device) const { return *devices_[device]; }

  void copy(long to_device, std::byte* to, long from_device, const std::byte* from, long bytes);

  /// Calls `work`, which runs one task on the device.
  void run_task(long device, const std::function<void()>& work);

  using Step = std::function<void(long step, long device)>;

  /// Runs the steps with one thread per device. With `lockstep`, a barrier follows each step.
  void run_steps(long steps, bool lockstep, const Step& step);

  /// Like run_steps, but timed.
  scenarios::Result time_steps(long steps, bool lockstep, const Step& step);

 private:
  long number_of(long device) const;

  const scenarios::Request& request_;
  double created_seconds_ = this_machine().clock().seconds();
  long devices_a_node_ = 0;
  Devices devices_;
  std::vector<Trace> traces_;
  /// Each element is written only by its device's thread.
  std::vector<long> device_tasks_;
  std::atomic<long> messages_ = 0;
  std::atomic<long> message_bytes_ = 0;
};

}  // namespace orrery::real::mpp
