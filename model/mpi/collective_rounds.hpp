#pragma once

#include "model/mpi/collective.hpp"

namespace orrery::model::mpi {

/// Schedules the rounds of one call, or as few of them, on as few nodes, as its budget allows.
class CollectiveRounds {
 public:
  /// `members` and `lines` are as in add_collective, but for `lines.count` being the members'.
  CollectiveRounds(Job& job, std::span<const long> members, Lines lines, PerRank& ready,
                   const Manner& manner)
      : job_(job), members_(members), lines_(lines), ready_(ready), manner_(manner) {}

  void add(const scenarios::CollectiveCall& call);

 private:
  using Phase = scenarios::Phase;

  void add(const Phase& phase, std::optional<double> operations);
  void add_whole(const Phase& phase);
  void add_sample(const Phase& phase, long count);
  void add_pipeline(const Phase& phase);

  scenarios::Range typical_senders(const Phase& phase) const;
  bool holds_sender(const Phase& phase, long round, long segment) const;
  double messages_of(const Phase& phase) const;
  bool can_fold_nodes(const Phase& phase) const;
  void fold_nodes();
  void join();
  void list(const Phase& phase, long round, long segment);
  void add_round(const Phase& phase, double rounds = 1, double copies = 1, bool joins = true);

  /// Empty unless one node represents all in this phase, though the job schedules all.
  PerRank folded_ready_;
  bool is_folded() const { return !job_.window.is_whole() || !folded_ready_.empty(); }
  PerRank& ready() { return folded_ready_.empty() ? ready_ : folded_ready_; }

  Job& job_;
  std::span<const long> members_;
  Lines lines_;
  PerRank& ready_;
  Manner manner_;
  Round round_;
  std::vector<Message> messages_;
};

}  // namespace orrery::model::mpi
