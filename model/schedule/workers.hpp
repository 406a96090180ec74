#pragma once

#include "model/schedule/placement.hpp"
#include "model/transport/transport.hpp"

namespace orrery::model {

/// Puts kernels into a schedule, with their noise, and makes them queue for their devices.
class Workers {
 public:
  Workers(Schedule& schedule, const Placement& placement, const TransferCosts& transfers,
          Transport& transport, const Noise& noise);

  /// The queue of the device that the worker uses.
  Resource device_of(Worker worker) const;

  /// Adds a worker's work, with its noise. With no_resource it does not queue.
  Op work(Worker worker, Resource resource, Cost cost, After after);

  /// The same on the worker's device. If that is on another node, the bytes go there and back.
  Op compute(Worker worker, const Cost& cost, After after, long bytes_in = 0, long bytes_out = 0);

 private:
  Schedule& schedule_;
  const Placement& placement_;
  const TransferCosts& transfers_;
  Transport& transport_;
  const Noise& noise_;
  /// Each node's first device.
  std::vector<Resource> first_device_;
};

}  // namespace orrery::model
