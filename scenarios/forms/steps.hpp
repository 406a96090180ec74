#pragma once

#include <numeric>

namespace orrery::scenarios {

/// Parts of a step that differ only in who sends to whom, so that simulating a few is enough.
struct Rounds {
  long count = 0;
  /// Whether each round depends on the one before, as in a ring. Otherwise they overlap.
  bool sequential = false;
};

/// How a form's steps repeat. With their size, this is all that folding (simulating a few steps in
/// place of all) needs to know.
struct Steps {
  long count = 0;
  /// The number of steps after which the dependencies repeat; the handles repeat after at most
  /// twice as many. With 0 nothing repeats or is folded. Otherwise `count` follows Instance::steps.
  long period = 0;
  /// The numbers of steps at the start, and at the end, that have fewer tasks than the rest.
  long ramp_up = 0;
  long ramp_down = 0;
  /// If every step synchronises all ranks, the number of steps that it is enough to simulate.
  /// Otherwise 0.
  long settled_after = 0;
  Rounds rounds{};
  /// Whether the tasks' work changes from step to step.
  bool random = false;
  /// Whether no task reads another's output.
  bool independent = false;
  /// Whether all owners do the same, with their peers shifted, so that simulating a few nodes is
  /// enough. In a TaskFlow, every step must then have gathered() handles.
  bool like_owners = false;
  /// How far Task::turn advances from one step to the next.
  long turns = 0;
  /// The run's time divided by the time of these steps.
  double share = 1;
  /// How many steps a real program runs before it starts its clock; 0 means all.
  long warm_up = 0;
};

/// The distance to the partner in `round`, when `rounds` sampled rounds represent `all`. The
/// distances are spread evenly over 1 to `all`.
inline long sampled_distance(long round, long rounds, long all) {
  return 1 + (2 * round + 1) * all / (2 * rounds);
}

/// The member that `member` sends to in a round. A few sampled rounds of plain shifts would pile
/// all traffic on a few upper links, so the distance then also varies from member to member.
inline long sampled_partner(long member, long round, long rounds, long members) {
  if (rounds == members - 1) return (member + round + 1) % members;
  long stride = static_cast<long>(0.618 * static_cast<double>(members)) | 1;
  while (std::gcd(stride, members) != 1) ++stride;
  // Occasionally the result is the member itself, which at least overloads nobody.
  return (member * stride + sampled_distance(round, rounds, members - 1)) % members;
}

}  // namespace orrery::scenarios
