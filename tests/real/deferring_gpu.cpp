// The MPI runtime and the proxy on mock GPUs, for machines that have none. They compute on the CPU,
// but only when they are waited for, so a missing wait gives a wrong answer; and they check that
// each pointer is in the kind of memory that the call says. With LOSE_COPY=n in the environment,
// the nth copy in a transfer queue is lost; with HIDE_FROM_MPI they need a GPU-aware MPI, like real
// ones.

#include <array>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <thread>

#include "real/devices/cpu.hpp"
#include "real/mpi/runtime.hpp"
#include "real/mpp/proxy/runtime.hpp"

namespace orrery::real {
namespace {

using scenarios::Direction;

class DeferringGpu : public Device {
 public:
  explicit DeferringGpu(const scenarios::Run& run) : cpu_(make_cpu_device(run, 1)) {}

  std::string name() const override { return "mock GPU"; }
  std::string library() const override { return "mock"; }
  bool shares_host_memory() const override { return false; }
  bool readable_by_any_mpi() const override { return std::getenv("HIDE_FROM_MPI") == nullptr; }

  std::byte* allocate(Memory memory, long bytes) override {
    std::byte* data = cpu_->allocate(memory, bytes);
    std::memset(data, 0xFF, bytes);  // NaN, and no task's stamp.
    if (memory == Memory::device) allocations[data] = {this, bytes};
    return data;
  }

  void release(Memory memory, std::byte* data) noexcept override {
    allocations.erase(data);
    cpu_->release(memory, data);
  }

  void copy(std::byte* to, const std::byte* from, long bytes, Direction direction,
            Queue queue) override {
    if (bytes == 0) return;
    const Device* source = holder(from, bytes);
    const Device* target = holder(to, bytes);
    require((source == nullptr) == (direction == Direction::to_device) &&
            (target == nullptr) == (direction == Direction::to_host) &&
            (source == this || target == this));
    static const char* const lost = std::getenv("LOSE_COPY");
    static long copies_until_loss = lost == nullptr ? 0 : std::atol(lost);
    if (queue == Queue::transfer && --copies_until_loss == 0) return;
    defer(queue, [=] { std::memcpy(to, from, bytes); });
  }

  void launch(std::span<const Launch> launches) override {
    for (const Launch& launch : launches) {
      for (const Operand& operand : launch.operands)
        require(operand.bytes == 0 || holder(operand.data, operand.bytes) == this);
      defer(Queue::compute,
            [this, call = launch.call,
             operands = std::vector(launch.operands.begin(), launch.operands.end())] {
              const Launch late{call, operands};
              cpu_->launch({&late, 1});
            });
    }
  }

  Mark mark(Queue queue) override {
    return {queue, line(queue).done + std::ssize(line(queue).waiting)};
  }

  /// Polling is a way of waiting, but the first answer is no.
  bool reached(Mark mark) override {
    const bool was_reached = line(mark.queue).done >= mark.serial;
    wait(mark);
    return was_reached;
  }

  void wait(Mark mark) override {
    for (Line& queue = line(mark.queue); queue.done < mark.serial; ++queue.done) {
      queue.waiting.front()();
      queue.waiting.pop_front();
    }
  }

  void order_after(Queue queue, Mark mark) override {
    defer(queue, [=, this] { wait(mark); });
  }

  void synchronize(Queue queue) override { wait(mark(queue)); }
  void check_tasks() override {}

 private:
  struct Line {
    std::deque<std::function<void()>> waiting;
    long done = 0;
  };

  static inline std::map<const std::byte*, std::pair<const Device*, long>> allocations;

  static void require(bool holds) {
    if (!holds) throw std::logic_error("a pointer is in the wrong memory");
  }

  /// The GPU that has those bytes, if any.
  static const Device* holder(const std::byte* data, long bytes) {
    auto found = allocations.upper_bound(data);
    if (found == allocations.begin()) return nullptr;
    --found;
    const auto [device, size] = found->second;
    return data + bytes <= found->first + size ? device : nullptr;
  }

  Line& line(Queue queue) { return lines_[static_cast<std::size_t>(queue)]; }
  void defer(Queue queue, std::function<void()> work) {
    line(queue).waiting.push_back(std::move(work));
  }

  std::unique_ptr<Device> cpu_;
  std::array<Line, 2> lines_;
};

class MockMachine : public Machine, public Clock {
 public:
  double seconds() const override { return MPI_Wtime(); }
  void relax() const override { std::this_thread::yield(); }

  const Clock& clock() const override { return *this; }
  bool simulated() const override { return false; }
  std::string cpu_name() const override { return "mock"; }
  long cores() const override { return 2; }
  long gpu_count(const scenarios::Run&) const override { return 12; }

  std::unique_ptr<Device> open_cpu(const scenarios::Run& run, long threads) override {
    return make_cpu_device(run, threads);
  }

  std::unique_ptr<Device> open_gpu(const scenarios::Run& run, long) override {
    return std::make_unique<DeferringGpu>(run);
  }
};

}  // namespace

Machine& this_machine() {
  static MockMachine machine;
  return machine;
}

}  // namespace orrery::real

int main(int argc, char** argv) {
  namespace mpi = orrery::real::mpi;
  return mpi::run_mpi_program(argc, argv, MPI_THREAD_FUNNELED, [](const auto& request) {
    return request.run.runtime == orrery::scenarios::Runtime::mpp
               ? orrery::real::mpp::measure(request)
               : mpi::measure(request);
  });
}
