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
  /// The first worker that it stands for, numbered over the whole job.
  long worker = 0;
  long threads = 1;
};

/// What emulated ranks ask about their machine, and tell of their results. SMPI loads a copy of
/// the program for each rank into the engine's process; they all find this as their host's data.
class Testbed {
 public:
  virtual ~Testbed() = default;

  /// Each copy of the program has applications of its own, so it must make its run from the
  /// settings. This one is only good for its layout and options.
  virtual const scenarios::Run& run() const = 0;
  virtual std::vector<std::string> settings() const = 0;

  virtual long cores(long node) const = 0;

  /// A parameter of the model, by its name.
  virtual double parameter(std::string_view name) const = 0;

  /// Starting a kernel: less if it is `queued` behind another.
  virtual double start_seconds(const Unit& unit, bool queued) const = 0;
  virtual double call_seconds(const Unit& unit, const scenarios::Call& call) const = 0;
  /// Whether all the threads of a unit share each call.
  virtual bool is_threaded() const = 0;
  virtual double copy_seconds(const Unit& unit, scenarios::Direction direction,
                              long bytes) const = 0;

  /// The noise on a worker's current stretch of work, if that is `seconds` long so far.
  virtual double noise_seconds(long worker, double seconds) const = 0;
  virtual void end_stretch(long worker) = 0;

  /// When the unit's hardware, which ranks may share, has done all that it was given.
  virtual double& busy_until_seconds(const Unit& unit) = 0;

  /// SMPI cannot wait for a message or a timeout, whichever comes first, so a rank that must wake
  /// at some time sends itself a message of this size, which arrives then.
  static constexpr int alarm_bytes = 3;
  virtual void set_alarm(long node, double at_seconds) = 0;

  /// The longest time and the sum of the counts are the run's.
  virtual void report(double seconds, const scenarios::Counts& counts) = 0;
  [[noreturn]] virtual void fail(const std::exception& error) = 0;
};

/// StarPU-SimGrid runs a task by executing flops on a host of this speed.
inline constexpr double starpu_worker_flops_per_second = 1e12;

}  // namespace orrery::model::emulate
