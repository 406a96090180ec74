#pragma once

#include "model/costs/noise.hpp"
#include "model/costs/transfer_costs.hpp"
#include "model/schedule/schedule.hpp"

namespace orrery::model {

/// Puts messages into a schedule, without the processors' part. Nothing else counts messages, so
/// the counts are those of what was scheduled.
class Messages {
 public:
  Messages(Schedule& schedule, Network& network, const TransferCosts& costs, Noise& noise)
      : schedule_(schedule), network_(network), costs_(costs), noise_(noise) {}

  /// Data, in `fragments` messages that follow each other. It may stand for `copies` like it.
  Op send(long from_node, long to_node, long bytes, After after, double copies = 1,
          long fragments = 1);

  /// Among `ranks` ranks of a node, up or down a binomial tree, with `each` more for every level.
  /// Without bytes these are control messages.
  Op send_along_tree(long node, long ranks, long bytes, const Cost& each, After after);

  /// A control message, too small to hold anything up. It is not counted.
  Cost signal(long from_node, long to_node);

  /// The time that small messages keep their route busy, for a sender that counts it as its own.
  Cost injection(long from_node, long to_node, double bytes);

 private:
  void count(double messages, double bytes);

  Schedule& schedule_;
  Network& network_;
  const TransferCosts& costs_;
  Noise& noise_;
};

}  // namespace orrery::model
