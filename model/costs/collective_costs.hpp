#pragma once

#include "model/costs/run_costs.hpp"

namespace orrery::model {

/// What a collective costs beyond its messages. All are in the model whichever algorithm runs, so
/// that a fit can change that.
struct CollectiveCosts {
  /// With `on_gpus` the data never leaves the GPUs.
  CollectiveCosts(RunCosts& costs, scenarios::Library library, scenarios::CollectiveKind kind,
                  bool on_gpus);

  /// For each rank: of the whole call, and of each time that it waits for messages.
  Cost call;
  Cost round;
  /// Of a rank's processor, for each message.
  Cost send;
  Cost receive;
  Cost combine_byte;
  /// Of gathering blocks into a message, or of spreading them out again.
  Cost pack_block;
  Cost pack_byte;
};

}  // namespace orrery::model
