#pragma once

namespace orrery::real {

/// The only source of time in a runtime, so that a simulation can supply its own.
class Clock {
 public:
  virtual ~Clock() = default;

  /// The time since an arbitrary start, which differs between nodes.
  virtual double seconds() const = 0;

  /// For a polling loop that found nothing to do: lets other processes, or simulated time, go on.
  virtual void relax() const = 0;
};

}  // namespace orrery::real
