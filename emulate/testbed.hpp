#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/exchange.hpp"
#include "scenarios/forms/call.hpp"
#include "scenarios/run.hpp"

namespace orrery::model::emulate {

/// One GPU, or some cores, as one rank uses it.
struct Unit {
  long node = 0;
  scenarios::DeviceKind kind = scenarios::DeviceKind::cpu;
  /// The first worker that it represents, numbered over the whole job.
  long worker = 0;
  long threads = 1;
};

/// Tells emulated ranks about their machine, and collects their results. SMPI loads a copy of the
/// program for each rank into the engine's process; each finds the testbed in its host's data.
class Testbed {
 public:
  virtual ~Testbed() = default;

  /// Use this run only for its layout and options. Each copy of the program has its own Application
  /// objects, so it must build its own run from settings().
  virtual const scenarios::Run& run() const = 0;
  virtual std::vector<std::string> settings() const = 0;

  virtual long cores(long node) const = 0;

  /// A parameter of the model, by its name.
  virtual double parameter(std::string_view name) const = 0;

  /// The time to start a kernel, which is less if it is `queued` behind another.
  virtual double start_seconds(const Unit& unit, bool queued) const = 0;
  virtual double call_seconds(const Unit& unit, const scenarios::Call& call) const = 0;
  /// Whether all the threads of a unit share each call.
  virtual bool is_threaded() const = 0;
  virtual double copy_seconds(const Unit& unit, scenarios::Direction direction,
                              long bytes) const = 0;

  /// The noise on a worker's current stretch of work, if that is `seconds` long so far.
  virtual double noise_seconds(long worker, double seconds) const = 0;
  virtual void end_stretch(long worker) = 0;

  /// When the unit's hardware, which ranks may share, finishes all its queued work.
  virtual double& busy_until_seconds(const Unit& unit) = 0;

  /// SMPI cannot wait for a message or a timeout, whichever comes first, so a rank that must wake
  /// at some time sends itself a message of this size, which arrives then.
  static constexpr int alarm_bytes = 3;
  virtual void set_alarm(long node, double at_seconds) = 0;

  /// Each rank reports its result. The run's result is the longest time and the sum of the counts.
  virtual void report(double seconds, const scenarios::Counts& counts) = 0;
  [[noreturn]] virtual void fail(const std::exception& error) = 0;
};

/// StarPU-SimGrid runs a task by executing flops on a host of this speed.
inline constexpr double starpu_worker_flops_per_second = 1e12;

}  // namespace orrery::model::emulate
