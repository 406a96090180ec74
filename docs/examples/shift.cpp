#include "real/workloads/kernels.hpp"
#include "scenarios/applications/application.hpp"

namespace {
using namespace orrery::scenarios;
using namespace orrery::real;

constexpr Named<long> cells{{.name = "cells", .lowest = 1, .highest = 1e9, .required = true}};

// Each owner has a strip of cells, in two copies. A step adds 1 to the strip on its left.
struct ShiftFlow : TaskFlow {
  explicit ShiftFlow(const Instance& given) : instance(given), strips(given.layout.owners) {}
  Steps steps() const override { return {.count = instance.steps, .period = 1}; }
  long handles() const override { return 2 * strips; }
  long bytes(Handle) const override { return 8 * instance.run[cells]; }
  long owner(Handle handle) const override { return handle / 2; }
  long size(long) const override { return strips; }

  void fill(long step, long strip, Task& task) const override {
    const long left = (strip + strips - 1) % strips;
    task.accesses.push_back({2 * strip + step % 2, Access::write});
    if (step > 0) task.accesses.push_back({2 * left + (step - 1) % 2, Access::read});
    task.call.add({.units = static_cast<double>(instance.run[cells])});
  }

  Instance instance;
  long strips;
};

struct Shift : Application {
  Shift() : Application({.name = "shift", .arguments = {&cells}}) {}
  std::vector<Kernel> kernels(const Run&) const override {
    return {{.name = "add", .unit = "cell"}};
  }
  std::unique_ptr<TaskFlow> task_flow(const Instance& instance) const override {
    return std::make_unique<ShiftFlow>(instance);
  }
};

struct ShiftOnCpu : Kernels {
  void run(const Launch& launch) override {
    const auto& [call, operands] = launch;
    long* strip = operands[0].as<long>();
    for (long cell = 0; cell < operands[0].bytes / 8; ++cell) {
      strip[cell] = call.step == 0 ? 0 : operands[1].as<long>()[cell] + 1;
    }
    if (strip[0] != call.step) throw WrongAnswer("wrong answer: a strip is stale");
  }
  static std::unique_ptr<Kernels> open(const KernelContext&) {
    return std::make_unique<ShiftOnCpu>();
  }
};

const Shift shift;
// A built-in workload has a line in each table instead.
[[maybe_unused]] const bool added =
    (add_application(&shift), add_cpu_kernels({"shift", ShiftOnCpu::open}), true);
}  // namespace
