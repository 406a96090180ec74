#pragma once

#include <numeric>

namespace orrery::scenarios {

/// Parts of a step that differ only in who sends to whom, so that a few can stand for all.
struct Rounds {
  long count = 0;
  /// Each follows the one before, as round a ring. Otherwise they overlap.
  bool sequential = false;
};

/// How a form's steps repeat: all that folding needs to know of it, beside their size.
struct Steps {
  long count = 0;
  /// Steps after which the dependencies repeat; the handles do after twice as many at most. With 0
  /// nothing repeats, and nothing is folded. Any other form has Instance::steps steps.
  long period = 0;
  /// Steps at the start, and at the end, that are narrower than the rest.
  long ramp_up = 0;
  long ramp_down = 0;
  /// Where each step keeps all ranks together, this many show all there is. Otherwise 0.
  long settled_after = 0;
  Rounds rounds{};
  /// Tasks' work changes from step to step.
  bool random = false;
  /// No task reads another's output.
  bool independent = false;
  /// All owners do alike but for a shift of their peers, so a few nodes can stand for all. A
  /// flow's steps must all gather.
  bool like_owners = false;
  /// How far Task::turn advances from one step to the next.
  long turns = 0;
  /// The part of their time that is the run's.
  double share = 1;
  /// How many of them a real program runs before it starts its clock; 0 for all.
  long warm_up = 0;
};

/// How far away the partner is in one of `rounds` rounds that stand for `all`: spread evenly over
/// 1 to `all`.
inline long sampled_distance(long round, long rounds, long all) {
  return 1 + (2 * round + 1) * all / (2 * rounds);
}

/// Whom `member` of `members` sends to in a round. Few rounds of plain shifts would pile all
/// traffic on a few upper links, so then the distances also turn from member to member.
inline long sampled_partner(long member, long round, long rounds, long members) {
  if (rounds == members - 1) return (member + round + 1) % members;
  long stride = static_cast<long>(0.618 * static_cast<double>(members)) | 1;
  while (std::gcd(stride, members) != 1) ++stride;
  // Now and then that is the member itself, which at least overloads nobody.
  return (member * stride + sampled_distance(round, rounds, members - 1)) % members;
}

}  // namespace orrery::scenarios
