#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/costs/cost.hpp"
#include "model/costs/cost_model.hpp"

namespace orrery::model {

/// Random delays with mean 1 for a set of workers. Each round deals the distribution's quantiles
/// to them in a new order, so the slowest of n is as slow as it should be in every round, and a
/// few steps give the answer of many.
class Draws {
 public:
  /// An exponential distribution raised to the power `tail`. With no workers, every draw is 0.
  Draws(long workers, double tail, long seed);

  /// Deals to that many only, one from each stratum. With `keeps_worst`, one of them gets the
  /// worst of all.
  void deal_to(long workers, bool keeps_worst);

  void next_round();
  double of(long worker) const;

  /// For things without a fixed place, such as messages: deals the next worker's.
  double next();

  double expected_worst(double count) const;

  /// The worst that a round would deal to that many, of these workers.
  double worst_of(double count) const;

 private:
  std::vector<float> quantiles_;
  /// From the worst down, where only some are dealt.
  std::vector<float> all_;
  bool keeps_worst_ = false;
  double tail_;
  /// What gives the quantiles a mean of 1.
  double scale_ = 0;
  long seed_;
  long round_ = 0;
  std::size_t dealt_ = 0;
};

/// The delays of one run's workers, nodes and links.
class Noise {
 public:
  /// Adds the parameters that `model` lacks. Without a seed there are no delays.
  Noise(CostModel& model, const scenarios::Run& run, std::optional<long> seed);

  /// Lets the first nodes and their workers stand for all. In a ring, nobody waits for the slowest
  /// worker of each round.
  void deal_to(long nodes, long workers, bool is_ring) {
    jitter_draws_.deal_to(workers, !is_ring);
    spread_draws_.deal_to(nodes, true);
  }

  /// What work of that length suffers in this round.
  Cost on_work(long worker, long node, double seconds) const;

  /// The two parts of that for an average worker, and how many times as much the worst of some
  /// workers, or of all nodes, suffers.
  Cost mean_jitter(double seconds) const;
  Cost mean_spread(double seconds) const;
  double worst_jitter(double workers) const { return jitter_draws_.worst_of(workers); }
  double worst_spread(double nodes) const { return spread_draws_.worst_of(nodes); }

  /// For TransferCosts::network_latency.
  double link_draw() { return link_draws_.next(); }

  /// What the worst of that many such draws is, on average.
  double worst_link_draw(double count) const { return link_draws_.expected_worst(count); }

  void next_round() { jitter_draws_.next_round(); }

 private:
  const Parameters* parameters_;
  ParameterId jitter_;
  ParameterId spread_;
  Draws jitter_draws_;
  Draws spread_draws_;
  Draws link_draws_;
};

}  // namespace orrery::model
