#include "real/devices/cpu.hpp"

#include <unistd.h>

#include <cstring>
#include <exception>
#include <new>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "nbody/cpu/kernels.hpp"
#include "nbody/cpu/thread_team.hpp"
#include "real/devices/nbody_jobs.hpp"
#include "support/error.hpp"

namespace orrery::real {
namespace {

constexpr std::align_val_t cache_line{64};

/// Does all work in the call, so its queues are always empty.
class CpuDevice : public Device {
 public:
  explicit CpuDevice(long threads) : threads_(threads) {}

  std::string name() const override { return "CPU"; }
  std::string library() const override { return nbody::cpu_instruction_set() + " kernels"; }
  bool shares_host_memory() const override { return true; }

  std::byte* allocate(Memory, long bytes) override {
    if (bytes / ::sysconf(_SC_PAGESIZE) > ::sysconf(_SC_PHYS_PAGES)) {
      throw InputError(fmt::format(
          "a buffer of {} bytes is more than this node's memory; choose a smaller run", bytes));
    }
    // Touched now, so that page faults count as set-up.
    return static_cast<std::byte*>(std::memset(::operator new(bytes, cache_line), 0, bytes));
  }

  void release(Memory, std::byte* data) noexcept override { ::operator delete(data, cache_line); }

  void copy(std::byte* to, const std::byte* from, long bytes, scenarios::Direction,
            Queue) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  void launch(const ForceLaunch& forces) override { run_with(kernels(), forces); }
  void launch(const IntegrateLaunch& integration) override { run_with(kernels(), integration); }
  void launch(const AddLaunch& addition) override { run_with(kernels(), addition); }

  void launch(std::span<const GraphTask> tasks) override {
    if (threads_ == 1 || tasks.size() <= 1) {
      for (const GraphTask& task : tasks) run_on_cpu(task);
      return;
    }
    std::vector<std::exception_ptr> failures(threads_);
    team().run([&](long thread) {
      const scenarios::Range own = scenarios::block_of(thread, threads_, std::ssize(tasks));
      try {
        for (long index = own.first; index < own.end; ++index) run_on_cpu(tasks[index]);
      } catch (...) {
        failures[thread] = std::current_exception();
      }
    });
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
  }

  void launch_empty() override {
    if (threads_ > 1) team().run([](long) {});
  }

  Mark mark(Queue queue) override { return {queue}; }
  bool reached(Mark) override { return true; }
  void wait(Mark) override {}
  void order_after(Queue, Mark) override {}
  void synchronize(Queue) override {}
  void check_tasks() override {}

 private:
  // A run needs one of the two, and each has threads.
  nbody::CpuKernels& kernels() { return kernels_ ? *kernels_ : kernels_.emplace(threads_); }
  nbody::ThreadTeam& team() { return team_ ? *team_ : team_.emplace(threads_); }

  long threads_;
  std::optional<nbody::CpuKernels> kernels_;
  std::optional<nbody::ThreadTeam> team_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(long threads) {
  return std::make_unique<CpuDevice>(threads);
}

void run_on_cpu(const ForceLaunch& forces) { CpuDevice(1).launch(forces); }

void run_on_cpu(const IntegrateLaunch& integration) { CpuDevice(1).launch(integration); }

}  // namespace orrery::real
