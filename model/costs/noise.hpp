#pragma once

#include <map>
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
  /// An exponential distribution raised to the power `tail`. With no workers, every draw is 0. If
  /// only `dealt` of them are scheduled, those get a stratified sample.
  Draws(long workers, long dealt, double tail, long seed);

  /// One of a sample gets the worst draw of `rivals` workers, which wait for each other.
  void next_round(long rivals);
  double of(long worker) const;

  /// Returns the next worker's draw. For things that belong to no fixed worker, such as messages.
  double next();

  double expected_worst(double count);

  /// How much larger the worst draw of `rivals` workers is than that of the sample.
  double worst_beyond_sample(long rivals) const;

 private:
  /// The draw of the worker with this many above it.
  double quantile(double position) const;
  double position_of_worst(long rivals) const;

  long workers_;
  double tail_;
  /// The factor that gives the quantiles a mean of 1.
  double scale_ = 1;
  long seed_;
  std::vector<float> quantiles_;
  std::map<double, double> expected_worsts_;
  long round_ = 0;
  std::size_t dealt_ = 0;
};

/// The delays of one run's workers, nodes and links.
class Noise {
 public:
  /// Adds the parameters that `model` lacks. Without a seed there are no delays. The first `nodes`
  /// nodes represent all, if given.
  Noise(CostModel& model, const scenarios::Run& run, std::optional<long> seed,
        std::optional<long> nodes = {});

  /// The delay in this round on work that lasts `seconds`.
  Cost on_work(long worker, long node, double seconds) const;

  /// How much later than the slowest scheduled worker the slowest of `rivals` ends such work.
  Cost beyond_sample(long rivals, double seconds) const;

  /// A draw of link jitter, for TransferCosts::network_latency.
  double link_draw() { return link_draws_.next(); }

  /// The expected maximum of `count` link draws.
  double worst_link_draw(double count) { return link_draws_.expected_worst(count); }

  /// Draws again. `rivals` is the number of workers that wait for each other before the next draw.
  void next_round(long rivals = 1) { jitter_draws_.next_round(rivals); }

 private:
  const Parameters* parameters_;
  ParameterId jitter_;
  ParameterId spread_;
  /// The threads of an application file's rank compute as one.
  long workers_a_draw_;
  Draws jitter_draws_;
  Draws spread_draws_;
  Draws link_draws_;
};

}  // namespace orrery::model
