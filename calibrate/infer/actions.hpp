#pragma once

#include "scenarios/recording/recording.hpp"

namespace orrery::calibrate::infer {

using recording::none;
using recording::Operation;
using recording::Recording;

/// A message that a rank sends, or a collective call that it makes: all that a description has.
struct Action {
  Operation operation = Operation::send;
  std::int32_t site = 0;
  std::int32_t communicator = 0;
  /// None for a collective.
  std::int32_t peer = none;
  double bytes = 0;
  /// Computing since the action before, and computing while this one is in flight.
  double before_seconds = 0;
  double hidden_seconds = 0;
  /// When it started: as measured, and if messages had taken no time.
  double wall_seconds = 0;
  double ideal_seconds = 0;
  /// The rank has waited for something since the action before.
  bool follows_wait = false;

  bool is_message() const { return peer != none; }
};

using Actions = std::vector<Action>;

/// By rank. What a rank sends to itself is left out. Throws InputError if the ranks are stuck.
std::vector<Actions> actions_of(const Recording& recording);

}  // namespace orrery::calibrate::infer
