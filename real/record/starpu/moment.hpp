#pragma once

namespace orrery::recorder::starpu {

/// A reading of the calling thread's clocks.
struct Moment {
  double wall_seconds = 0;
  /// The time for which it has run, and for which it was ready to but had no core.
  double running_seconds = 0;
  double queued_seconds = 0;

  static Moment now();
  static double wall_now_seconds();

  /// How long it would have taken since then on a core of its own.
  double own_seconds_since(const Moment& start) const;
};

}  // namespace orrery::recorder::starpu
