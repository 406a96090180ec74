#pragma once

#include "real/workloads/kernels.hpp"
#include "real/workloads/taskgraph/stamp.hpp"

namespace orrery::real {

/// Tasks on a device cannot throw, so they record the first wrong input in device memory.
class GraphKernelsOnDevice : public Kernels {
 public:
  explicit GraphKernelsOnDevice(Device& device)
      : device_(device), fault_(device, Memory::device, sizeof(TaskFault)) {
    const TaskFault none{};
    device.copy(fault_.data(), reinterpret_cast<const std::byte*>(&none), sizeof none,
                scenarios::Direction::to_device, Queue::compute);
    device.synchronize(Queue::compute);
  }

  void check() final {
    TaskFault found{};
    device_.copy(reinterpret_cast<std::byte*>(&found), fault_.data(), sizeof found,
                 scenarios::Direction::to_host, Queue::compute);
    device_.synchronize(Queue::compute);
    if (found.happened != 0)
      throw WrongAnswer(wrong_input_message(found.reader, found.wanted, found.found));
  }

 protected:
  TaskFault* fault() const { return reinterpret_cast<TaskFault*>(fault_.data()); }

 private:
  Device& device_;
  Buffer fault_;
};

}  // namespace orrery::real
