#include "real/mpp/proxy/executor.hpp"

#include <span>

#include "real/mpi/world.hpp"

namespace orrery::real::mpp {
namespace {

/// Suspends the coroutine, and passes its handle to `action`, which arranges to wake it.
template <class Action>
struct Sleep : std::suspend_always {
  explicit Sleep(Action given) : action(given) {}
  void await_suspend(std::coroutine_handle<> sleeper) { action(sleeper); }
  Action action;
};

}  // namespace

void Executor::run(Event event) {
  try {
    spawn(std::move(event));
    for (resume_ready(); !events_.empty(); resume_ready()) {
      poll_messages();
      poll_devices();
      ready_.insert(ready_.end(), yielded_.begin(), yielded_.end());
      yielded_.clear();
      if (ready_.empty()) clock_.relax();
    }
  } catch (...) {
    abandon();
    throw;
  }
}

void Executor::spawn(Event event) {
  const auto place = events_.emplace(events_.end());
  *place = supervise(std::move(event), place);
  wake(place->handle_);
}

Event Executor::supervise(Event event, std::list<Event>::iterator self) {
  try {
    co_await event;
  } catch (...) {
    failure_ = std::current_exception();
  }
  ended_.push_back(self);
}

Event Executor::on_device(Device& device, Queue queue, std::function<void()> issue) {
  DeviceJob job{.device = &device, .queue = queue, .issue = std::move(issue)};
  Sleep until_finished([&](std::coroutine_handle<> sleeper) {
    job.waiter = sleeper;
    handlers_->submit(job);
  });
  co_await until_finished;
  if (job.failure) std::rethrow_exception(job.failure);
}

Event Executor::yield() {
  Sleep until_polled([&](std::coroutine_handle<> sleeper) { yielded_.push_back(sleeper); });
  co_await until_polled;
}

void Executor::watch(MPI_Request request, Waiter& waiter) {
  requests_.push_back(request);
  waiters_.push_back(&waiter);
  ++waiter.unfinished;
}

void Executor::resume_ready() {
  while (!ready_.empty()) {
    const std::coroutine_handle<> sleeper = ready_.front();
    ready_.pop_front();
    sleeper.resume();
    if (failure_) std::rethrow_exception(failure_);
  }
  for (const auto event : ended_) events_.erase(event);
  ended_.clear();
}

void Executor::poll_messages() {
  if (requests_.empty()) return;
  int count = 0;
  completed_.resize(requests_.size());
  mpi::check(MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count,
                          completed_.data(), MPI_STATUSES_IGNORE));
  if (count <= 0) return;
  for (const int index : std::span(completed_).first(count)) {
    Waiter* waiter = std::exchange(waiters_[index], nullptr);
    if (--waiter->unfinished == 0) wake(waiter->sleeper);
  }
  std::erase(waiters_, nullptr);
  std::erase(requests_, MPI_REQUEST_NULL);
}

void Executor::poll_devices() {
  handlers_->collect(finished_jobs_);
  for (const DeviceJob* job : finished_jobs_) wake(job->waiter);
  finished_jobs_.clear();
}

void Executor::abandon() {
  handlers_.reset();
  // The job is about to be aborted for the first error, which a second one must not hide.
  for (MPI_Request& request : requests_) {
    if (request != MPI_REQUEST_NULL) static_cast<void>(MPI_Cancel(&request));
  }
  events_.clear();
}

}  // namespace orrery::real::mpp
