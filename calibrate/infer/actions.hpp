#pragma once

#include "scenarios/recording/recording.hpp"

namespace orrery::calibrate::infer {

using recording::none;
using recording::Operation;
using recording::Recording;

/// A send or a collective call by one rank: the only communication that an application file has.
struct Action {
  Operation operation = Operation::send;
  std::int32_t site = 0;
  std::int32_t communicator = 0;
  /// None for a collective.
  std::int32_t peer = none;
  double bytes = 0;
  /// Computing time since the previous action, and while this one is in flight.
  double before_seconds = 0;
  double hidden_seconds = 0;
  /// Its position among the rank's events.
  std::int32_t event = 0;
  /// The rank has waited for something since the previous action.
  bool follows_wait = false;
  /// It is a collective that is still in flight when the next action starts.
  bool outlasts = false;

  bool is_message() const { return peer != none; }
};

using Actions = std::vector<Action>;

/// Each rank's actions, without its sends to itself.
std::vector<Actions> actions_of(const Recording& recording);

}  // namespace orrery::calibrate::infer
