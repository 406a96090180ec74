#include "emulate/ranks/machine.hpp"

#include <utility>

#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>

#include "emulate/ranks/device.hpp"
#include "scenarios/table/columns.hpp"

namespace orrery::model::emulate {
namespace {

using scenarios::DeviceKind;
using scenarios::Run;

class SimulatedClock final : public real::Clock {
 public:
  double seconds() const override { return now_seconds(); }

  // A loop that tests messages sleeps in its next test. Others sleep here, from the second call.
  void relax() const override {
    constexpr double least_seconds = 1e-7;
    if (!std::exchange(polling().idle, true)) return;
    spend(std::max(polling().next_mark_seconds() - now_seconds(), least_seconds));
  }
};

class SimulatedMachine final : public real::Machine {
 public:
  const real::Clock& clock() const override { return clock_; }
  bool simulated() const override { return true; }
  std::string cpu_name() const override { return "emulated"; }
  long cores() const override { return testbed().cores(node()); }
  long gpu_count(const Run& run) const override { return run.workers_per_node; }

  std::unique_ptr<real::Device> open_cpu(const Run& run, long threads) override {
    return make_simulated_device({node(), DeviceKind::cpu, next_worker(run), threads});
  }

  std::unique_ptr<real::Device> open_gpu(const Run& run, long /*index*/) override {
    return make_simulated_device({node(), DeviceKind::gpu, next_worker(run)});
  }

  long rank = 0;

 private:
  long node() const { return rank / testbed().run().ranks_per_node; }

  /// A CPU that helps the rank's GPUs is opened after them, and reuses the first GPU's number.
  long next_worker(const Run& run) {
    return rank * run.workers_per_rank() + opened_++ % run.workers_per_rank();
  }

  SimulatedClock clock_;
  long opened_ = 0;
};

SimulatedMachine& machine() {
  static SimulatedMachine own;
  return own;
}

}  // namespace

Testbed& testbed() { return *simgrid::s4u::this_actor::get_host()->get_data<Testbed>(); }

scenarios::Request own_request() { return scenarios::from_arguments(testbed().settings()).front(); }

double now_seconds() { return simgrid::s4u::Engine::get_clock(); }

void spend(double seconds) {
  if (seconds > 0) simgrid::s4u::this_actor::sleep_for(seconds);
}

double Polling::next_mark_seconds() {
  marks_seconds.erase(marks_seconds.begin(),
                      marks_seconds.upper_bound(now_seconds() + mark_tolerance_seconds));
  return marks_seconds.empty() ? 0 : *marks_seconds.begin();
}

Polling& polling() {
  static Polling own;
  return own;
}

void become_rank(long rank) { machine().rank = rank; }

}  // namespace orrery::model::emulate

orrery::real::Machine& orrery::real::this_machine() { return model::emulate::machine(); }
