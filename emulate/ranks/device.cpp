#include "emulate/ranks/device.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include <smpi/smpi.h>

#include "emulate/ranks/machine.hpp"

namespace orrery::model::emulate {
namespace {

using real::Mark;
using real::Queue;

/// A queue is represented by the time at which it will be empty, and a mark by a time too.
class SimulatedDevice final : public real::Device {
 public:
  explicit SimulatedDevice(const Unit& unit) : unit_(unit) {}

  std::string name() const override { return "emulated"; }
  std::string library() const override { return "emulated"; }
  bool shares_host_memory() const override { return unit_.kind == scenarios::DeviceKind::cpu; }
  bool computes() const override { return false; }

  // All large buffers are mapped onto one block, which SMPI does not copy.
  std::byte* allocate(real::Memory /*memory*/, long bytes) override {
    constexpr long large_bytes = 64L << 10;
    void* data =
        bytes < large_bytes ? std::calloc(bytes, 1) : smpi_shared_malloc(bytes, __FILE__, __LINE__);
    if (data == nullptr) throw std::bad_alloc();
    if (bytes >= large_bytes) shared_.insert(data);
    return static_cast<std::byte*>(data);
  }

  void release(real::Memory /*memory*/, std::byte* data) noexcept override {
    shared_.erase(data) > 0 ? smpi_shared_free(data) : std::free(data);
  }

  void copy(std::byte* /*to*/, const std::byte* /*from*/, long bytes,
            scenarios::Direction direction, Queue queue) override {
    if (bytes == 0) return;
    end_of(queue) = start_of(queue) + testbed_.copy_seconds(unit_, direction, bytes);
    hold_caller();
  }

  void launch(std::span<const real::Launch> tasks) override {
    if (tasks.empty()) return;
    if (testbed_.is_threaded() || tasks.front().call.work_count == 0) {
      for (const real::Launch& task : tasks)
        run(enqueue_seconds() + testbed_.call_seconds(unit_, task.call));
      return;
    }
    Unit thread = unit_;
    thread.threads = 1;
    double longest_seconds = 0;
    for (long index = 0; index < unit_.threads; ++index, ++thread.worker) {
      const scenarios::Range block = scenarios::block_of(index, unit_.threads, std::ssize(tasks));
      if (block.size() == 0) continue;
      double seconds = launch_seconds() + static_cast<double>(block.size() - 1) * enqueue_seconds();
      for (const real::Launch& task : tasks.subspan(block.first, block.size())) {
        seconds += testbed_.call_seconds(thread, task.call);
      }
      longest_seconds =
          std::max(longest_seconds, seconds + testbed_.noise_seconds(thread.worker, seconds));
      testbed_.end_stretch(thread.worker);
    }
    occupy(longest_seconds);
  }

  Mark mark(Queue queue) override {
    if (queue == Queue::compute) end_stretch();
    if (driven_by_handlers_) polling().marks_seconds.insert(end_of(queue));
    return {queue, std::bit_cast<long>(end_of(queue))};
  }

  bool reached(Mark mark) override {
    return time_of(mark) <= now_seconds() + mark_tolerance_seconds;
  }

  void wait(Mark mark) override { spend(time_of(mark) - now_seconds()); }

  void order_after(Queue queue, Mark mark) override {
    end_of(queue) = std::max(end_of(queue), time_of(mark));
  }

  void synchronize(Queue queue) override {
    if (queue == Queue::compute) end_stretch();
    spend(end_of(queue) - now_seconds());
  }

  void check_tasks() override {}

 private:
  static double time_of(Mark mark) { return std::bit_cast<double>(mark.serial); }
  double& end_of(Queue queue) { return ends_seconds_.at(static_cast<std::size_t>(queue)); }

  /// A proxy's handler must wake before it can give the device anything.
  double start_of(Queue queue) { return std::max(end_of(queue), now_seconds() + wake_seconds_); }

  double enqueue_seconds() const { return testbed_.start_seconds(unit_, true); }
  double launch_seconds() const { return testbed_.start_seconds(unit_, false); }

  /// Noise is drawn once for all the kernels between two waits.
  void run(double seconds) {
    const double noise_before_seconds = testbed_.noise_seconds(unit_.worker, stretch_seconds_);
    stretch_seconds_ += seconds;
    occupy(seconds + testbed_.noise_seconds(unit_.worker, stretch_seconds_) - noise_before_seconds);
  }

  /// A launch's cost includes the wait for it, which is paid once after a stretch of kernels.
  void end_stretch() {
    if (stretch_seconds_ == 0) return;
    end_of(Queue::compute) += std::max(0.0, launch_seconds() - enqueue_seconds());
    testbed_.end_stretch(unit_.worker);
    stretch_seconds_ = 0;
  }

  void occupy(double seconds) {
    double& busy_until_seconds = testbed_.busy_until_seconds(unit_);
    busy_until_seconds = std::max(start_of(Queue::compute), busy_until_seconds) + seconds;
    end_of(Queue::compute) = busy_until_seconds;
    hold_caller();
  }

  /// A CPU computes in the calling thread, which therefore blocks.
  void hold_caller() {
    if (shares_host_memory() && !driven_by_handlers_) {
      spend(std::ranges::max(ends_seconds_) - now_seconds());
    }
  }

  Testbed& testbed_ = testbed();
  Unit unit_;
  bool driven_by_handlers_ = testbed_.run().runtime == scenarios::Runtime::mpp;
  double wake_seconds_ = driven_by_handlers_ ? testbed_.parameter("mpp.proxy.wake") : 0;
  std::array<double, 2> ends_seconds_{};
  double stretch_seconds_ = 0;
  std::set<void*> shared_;
};

}  // namespace

std::unique_ptr<real::Device> make_simulated_device(const Unit& unit) {
  return std::make_unique<SimulatedDevice>(unit);
}

}  // namespace orrery::model::emulate
