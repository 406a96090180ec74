#pragma once

#include <set>

#include "emulate/testbed.hpp"
#include "real/machine.hpp"
#include "scenarios/result.hpp"

namespace orrery::model::emulate {

Testbed& testbed();

scenarios::Request own_request();

double now_seconds();

/// Keeps the calling thread busy in simulated time.
void spend(double seconds);

/// State that lets a polling loop sleep until its next event, which is far quicker to simulate.
struct Polling {
  /// The loop has called relax() since it last tested its messages.
  bool idle = false;
  /// The times at which the marked work on this rank's devices ends.
  std::set<double> marks_seconds;

  /// The earliest of those times that is still in the future, or 0.
  double next_mark_seconds();
};

Polling& polling();

/// Sets which rank's devices this_machine() opens.
void become_rank(long rank);

}  // namespace orrery::model::emulate
