#pragma once

#include <mpi.h>

#include <deque>
#include <list>
#include <memory>
#include <vector>

#include "real/clock.hpp"
#include "real/mpp/proxy/event.hpp"
#include "real/mpp/proxy/handlers.hpp"

namespace orrery::real::mpp {

/// Runs a process's events on its polling thread, which makes every MPI call. An event sleeps
/// until its messages, its device or another event wake it.
class Executor {
 public:
  Executor(const Clock& clock, std::unique_ptr<Handlers> handlers)
      : clock_(clock), handlers_(std::move(handlers)) {}

  /// Returns when this event and all that were spawned have ended. The first exception abandons
  /// the others and is thrown here; the executor cannot be used after that.
  void run(Event event);

  /// Starts an event that runs concurrently with the current one.
  void spawn(Event event);

  /// Completes when the device has done the work that `issue` put in the queue.
  Event on_device(Device& device, Queue queue, std::function<void()> issue);

  /// Lets messages be served before going on.
  Event yield();

  void wake(std::coroutine_handle<> sleeper) { ready_.push_back(sleeper); }

  struct Waiter {
    std::coroutine_handle<> sleeper{};
    std::size_t unfinished = 0;
  };

  /// Takes ownership of the request, and wakes the waiter once all its requests have completed.
  void watch(MPI_Request request, Waiter& waiter);

 private:
  Event supervise(Event event, std::list<Event>::iterator self);
  void resume_ready();
  void poll_messages();
  void poll_devices();
  void abandon();

  const Clock& clock_;
  std::unique_ptr<Handlers> handlers_;
  std::list<Event> events_;
  std::vector<std::list<Event>::iterator> ended_;
  std::exception_ptr failure_;
  std::deque<std::coroutine_handle<>> ready_;
  std::vector<std::coroutine_handle<>> yielded_;
  std::vector<MPI_Request> requests_;
  std::vector<Waiter*> waiters_;
  std::vector<int> completed_;
  std::vector<DeviceJob*> finished_jobs_;
};

/// Something that happens once, and that any number of events may await.
class Signal {
 public:
  void raise(Executor& executor) {
    raised_ = true;
    for (const std::coroutine_handle<> sleeper : sleepers_) executor.wake(sleeper);
    sleepers_.clear();
  }

  bool raised() const { return raised_; }

  struct Awaiter : std::suspend_always {
    Signal* signal;
    bool await_ready() const noexcept { return signal->raised_; }
    void await_suspend(std::coroutine_handle<> sleeper) const {
      signal->sleepers_.push_back(sleeper);
    }
  };

  Awaiter operator co_await() { return {{}, this}; }

 private:
  bool raised_ = false;
  std::vector<std::coroutine_handle<>> sleepers_;
};

}  // namespace orrery::real::mpp
