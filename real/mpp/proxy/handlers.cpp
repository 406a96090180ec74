#include "real/mpp/proxy/handlers.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

namespace orrery::real::mpp {
namespace {

/// The jobs that one queue of a device has been given, oldest first.
class Lane {
 public:
  explicit Lane(const DeviceJob& first) : device_(first.device), queue_(first.queue) {}

  bool serves(const DeviceJob& job) const { return job.device == device_ && job.queue == queue_; }
  bool empty() const { return issued_.empty(); }

  void issue(DeviceJob& job) {
    issued_.push_back(&job);
    try {
      job.issue();
      job.mark = device_->mark(queue_);
    } catch (...) {
      job.failure = std::current_exception();
    }
  }

  /// The oldest job if it has finished, or null.
  DeviceJob* retire() {
    if (issued_.empty()) return nullptr;
    DeviceJob* job = issued_.front();
    try {
      if (!job->failure && !device_->reached(job->mark)) return nullptr;
    } catch (...) {
      job->failure = std::current_exception();
    }
    issued_.pop_front();
    return job;
  }

 private:
  Device* device_;
  Queue queue_;
  std::deque<DeviceJob*> issued_;
};

class InlineHandlers final : public Handlers {
 public:
  void submit(DeviceJob& job) override {
    const auto found = std::ranges::find_if(lanes_, [&](auto& lane) { return lane.serves(job); });
    (found == lanes_.end() ? lanes_.emplace_back(job) : *found).issue(job);
  }

  void collect(std::vector<DeviceJob*>& finished) override {
    for (Lane& lane : lanes_) {
      while (DeviceJob* job = lane.retire()) finished.push_back(job);
    }
  }

 private:
  std::vector<Lane> lanes_;
};

class HandlerPools final : public Handlers {
 public:
  explicit HandlerPools(const Clock& clock) : clock_(clock) {}

  void submit(DeviceJob& job) override {
    Handler& handler = handler_for(job);
    {
      const std::scoped_lock lock(handler.mutex);
      handler.waiting.push_back(&job);
    }
    handler.wake.notify_one();
  }

  void collect(std::vector<DeviceJob*>& finished) override {
    const std::scoped_lock lock(finished_mutex_);
    finished.insert(finished.end(), finished_.begin(), finished_.end());
    finished_.clear();
  }

 private:
  struct Handler {
    explicit Handler(const DeviceJob& first) : lane(first) {}

    Lane lane;
    std::mutex mutex;
    std::condition_variable_any wake;
    std::deque<DeviceJob*> waiting;
    std::jthread thread;
  };

  Handler& handler_for(const DeviceJob& job) {
    for (Handler& handler : handlers_) {
      if (handler.lane.serves(job)) return handler;
    }
    Handler& added = handlers_.emplace_back(job);
    added.thread = std::jthread([this, &added](const std::stop_token& stop) { work(added, stop); });
    return added;
  }

  /// Sleeps only while its device has nothing in progress.
  static DeviceJob* next_job(Handler& handler, const std::stop_token& stop) {
    std::unique_lock lock(handler.mutex);
    if (handler.lane.empty()) {
      handler.wake.wait(lock, stop, [&] { return !handler.waiting.empty(); });
    }
    if (handler.waiting.empty()) return nullptr;
    DeviceJob* job = handler.waiting.front();
    handler.waiting.pop_front();
    return job;
  }

  void work(Handler& handler, const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (DeviceJob* job = next_job(handler, stop)) {
        handler.lane.issue(*job);
      } else {
        clock_.relax();
      }
      while (DeviceJob* job = handler.lane.retire()) {
        const std::scoped_lock lock(finished_mutex_);
        finished_.push_back(job);
      }
    }
  }

  const Clock& clock_;
  std::mutex finished_mutex_;
  std::vector<DeviceJob*> finished_;
  /// Declared last, so that the threads end before the members that they use are destroyed.
  std::list<Handler> handlers_;
};

}  // namespace

std::unique_ptr<Handlers> make_handler_pools(const Clock& clock) {
  return std::make_unique<HandlerPools>(clock);
}

std::unique_ptr<Handlers> make_inline_handlers() { return std::make_unique<InlineHandlers>(); }

}  // namespace orrery::real::mpp
