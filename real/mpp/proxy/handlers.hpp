#pragma once

#include <coroutine>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "real/clock.hpp"
#include "real/device.hpp"

namespace orrery::real::mpp {

/// Work for one queue of a device. It is finished when the device has done what `issue` gave it.
struct DeviceJob {
  Device* device = nullptr;
  Queue queue = Queue::compute;
  std::function<void()> issue{};
  std::coroutine_handle<> waiter{};
  Mark mark{};
  std::exception_ptr failure{};
};

/// Makes device calls on behalf of the polling thread, which is the only caller of this class.
class Handlers {
 public:
  virtual ~Handlers() = default;

  virtual void submit(DeviceJob& job) = 0;

  /// Appends the jobs that have finished since the last call.
  virtual void collect(std::vector<DeviceJob*>& finished) = 0;
};

/// One thread pool for launches and one for copies, each with a thread per device.
std::unique_ptr<Handlers> make_handler_pools(const Clock& clock);

/// Makes the calls on the polling thread itself, so devices whose calls block (CPUs) take turns.
std::unique_ptr<Handlers> make_inline_handlers();

}  // namespace orrery::real::mpp
