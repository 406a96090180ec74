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
#include "real/workloads/kernels.hpp"
#include "scenarios/blocks.hpp"
#include "support/error.hpp"

namespace orrery::real {
namespace {

constexpr std::align_val_t cache_line{64};

/// Does all work in the call, so its queues are always empty.
class CpuDevice : public Device {
 public:
  CpuDevice(const scenarios::Run& run, long threads)
      : threads_(threads), kernels_(open_kernels(cpu_table(), "CPUs", run, {*this, threads})) {}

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

  void launch(std::span<const Launch> tasks) override {
    if (tasks.size() == 1 && tasks.front().call.work_count == 0) {
      if (threads_ > 1) team().run([](long) {});
      return;
    }
    if (threads_ == 1 || tasks.size() <= 1) {
      for (const Launch& task : tasks) kernels_->run(task);
      return;
    }
    std::vector<std::exception_ptr> failures(threads_);
    team().run([&](long thread) {
      const scenarios::Range own = scenarios::block_of(thread, threads_, std::ssize(tasks));
      try {
        for (long index = own.first; index < own.end; ++index) kernels_->run(tasks[index]);
      } catch (...) {
        failures[thread] = std::current_exception();
      }
    });
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
  }

  Mark mark(Queue queue) override { return {queue}; }
  bool reached(Mark) override { return true; }
  void wait(Mark) override {}
  void order_after(Queue, Mark) override {}
  void synchronize(Queue) override {}
  void check_tasks() override {}

 private:
  nbody::ThreadTeam& team() { return team_ ? *team_ : team_.emplace(threads_); }

  long threads_;
  std::unique_ptr<Kernels> kernels_;
  std::optional<nbody::ThreadTeam> team_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(const scenarios::Run& run, long threads) {
  return std::make_unique<CpuDevice>(run, threads);
}

}  // namespace orrery::real
