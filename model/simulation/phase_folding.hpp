#pragma once

#include "model/simulation/trials.hpp"
#include "scenarios/forms/phases.hpp"

namespace orrery::model {

/// Folds an application file: it simulates more steps and more nodes until the answer has settled.
class PhaseFolding {
 public:
  /// Refuses a run of which even the least is past the limit. The run and outline must outlive it.
  PhaseFolding(const scenarios::Run& run, const Outline& outline, bool nodes_are_alike,
               long operations);

  /// Refuses a run that is too large to be simulated in full and has no good shortcut.
  Trial settle(Trials& trials) const;

  /// Small foldings, of which each is larger than the one before.
  std::vector<Folding> smallest() const;

 private:
  void judge_ranks();
  double doubt_about_nodes(const Trial& trial) const;
  double operations_of(long nodes, long steps) const;
  long first_length(long nodes) const;
  long length_on(long nodes, long settled_length) const;
  Folding folding_of(long nodes, long length, double call_operations) const;
  Trial settle_steps(Trials& trials, long nodes, long& length) const;
  void settle_nodes(Trials& trials, Trial& trial, long& length) const;

  /// A fit's budget is too small for second simulations, and its residuals make up for that.
  bool is_rough() const { return budget_ < default_operations; }

  const scenarios::Run& run_;
  const Outline& outline_;
  std::unique_ptr<scenarios::Phases> phases_;
  double budget_;
  /// The most operations that a check may ask for, and the relative error that it accepts.
  double limit_;
  double tolerance_;
  /// The nodes of the smallest folding.
  long fewest_nodes_ = 1;
  /// Whether all ranks wait for each other in every period, and in every step.
  bool is_synchronised_ = false;
  bool always_joins_ = true;
  bool ranks_differ_ = false;
  bool overlaps_ = false;
  /// For each phase, how much of its time folded nodes may get wrong.
  std::vector<double> doubtful_shares_;
};

}  // namespace orrery::model
