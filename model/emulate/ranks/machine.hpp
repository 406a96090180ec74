#pragma once

#include <set>

#include "model/emulate/testbed.hpp"
#include "real/machine.hpp"
#include "scenarios/result.hpp"

namespace orrery::model::emulate {

Testbed& testbed();

scenarios::Request own_request();

double now_seconds();

/// Keeps the calling thread busy in simulated time.
void spend(double seconds);

/// What a polling loop needs so as to sleep until its next news, which is far quicker to simulate.
struct Polling {
  /// The loop has called relax() since it last tested its messages.
  bool idle = false;
  /// When work that was marked on this rank's devices ends.
  std::set<double> marks_seconds;

  /// The next of those that is still to come, or 0.
  double next_mark_seconds();
};

Polling& polling();

/// Sets which rank's devices this_machine() opens.
void become_rank(long rank);

}  // namespace orrery::model::emulate
