#pragma once

#include "model/transport/transport.hpp"

namespace orrery::model {

/// A round of all nodes, as the few that are scheduled carry it out.
struct FoldedRound {
  /// Ordered by sender.
  std::vector<Message> messages;
  /// The messages and bytes of all nodes, divided by those of these.
  double message_factor = 0;
  double byte_factor = 0;
};

/// The first nodes do what the busiest stretch of nodes does in each round. A message that leaves
/// the stretch comes back into it, on a route that carries the load of the real ones.
class FoldedRounds {
 public:
  FoldedRounds(const scenarios::Run& run, Surveys& surveys, Transport& transport)
      : run_(run), surveys_(surveys), transport_(transport) {}

  /// `nodes` must be the same in each call.
  const FoldedRound& of(const Round& round, long nodes, const Sending& sending);

 private:
  void list(const Pattern& pattern, scenarios::Range stretch, bool is_symmetric,
            std::vector<Message>& messages) const;

  const scenarios::Run& run_;
  Surveys& surveys_;
  Transport& transport_;
  std::unordered_map<const Survey*, FoldedRound> known_;
};

}  // namespace orrery::model
