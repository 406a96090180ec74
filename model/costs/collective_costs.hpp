#pragma once

#include "model/costs/run_costs.hpp"

namespace orrery::model {

/// What a collective costs beyond its messages. The model has all these parameters whichever
/// algorithm runs, so that a fit can switch algorithms.
struct CollectiveCosts {
  /// With `on_gpus` the data never leaves the GPUs.
  CollectiveCosts(RunCosts& costs, scenarios::Library library, scenarios::CollectiveKind kind,
                  bool on_gpus);

  /// A rank's overhead for the whole call, and for each round in which it waits for messages.
  Cost call;
  Cost round;
  /// A rank's processor time for each message.
  Cost send;
  Cost receive;
  Cost combine_byte;
  /// The cost of packing blocks into a message, or of unpacking them.
  Cost pack_block;
  Cost pack_byte;
};

}  // namespace orrery::model
