#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/costs/cost.hpp"
#include "model/costs/cost_model.hpp"

namespace orrery::model {

/// Random delays with mean 1 for a set of workers. Each round assigns them the distribution's
/// quantiles in a new order. The slowest of n is thus as slow as expected in every round, and a few
/// steps give the same answer as many.
class Draws {
 public:
  /// An exponential distribution raised to the power `tail`. With no workers, every draw is 0.
  Draws(long workers, double tail, long seed);

  /// Draws for only `workers` workers, by stratified sampling. With `keeps_worst`, one of them
  /// always gets the largest quantile.
  void deal_to(long workers, bool keeps_worst);

  void next_round();
  double of(long worker) const;

  /// Returns the next worker's draw. For things that belong to no fixed worker, such as messages.
  double next();

  double expected_worst(double count) const;

  /// The largest draw that a round would give among `count` of the workers.
  double worst_of(double count) const;

 private:
  std::vector<float> quantiles_;
  /// All quantiles in descending order, if deal_to() has limited the draws to a sample.
  std::vector<float> all_;
  bool keeps_worst_ = false;
  double tail_;
  /// The factor that gives the quantiles a mean of 1.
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

  /// Lets the first nodes and their workers represent all. A ring omits the worst jitter, since no
  /// rank there waits for the slowest worker of each round.
  void deal_to(long nodes, long workers, bool is_ring) {
    jitter_draws_.deal_to(workers, !is_ring);
    spread_draws_.deal_to(nodes, true);
  }

  /// The delay in this round on work that lasts `seconds`.
  Cost on_work(long worker, long node, double seconds) const;

  /// The two parts of that delay for an average worker, and the factors by which they are larger
  /// for the worst of several workers or nodes.
  Cost mean_jitter(double seconds) const;
  Cost mean_spread(double seconds) const;
  double worst_jitter(double workers) const { return jitter_draws_.worst_of(workers); }
  double worst_spread(double nodes) const { return spread_draws_.worst_of(nodes); }

  /// A draw of link jitter, for TransferCosts::network_latency.
  double link_draw() { return link_draws_.next(); }

  /// The expected maximum of `count` link draws.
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
