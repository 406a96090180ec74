#pragma once

#include <cstdint>
#include <vector>

namespace orrery::model {

/// Random delays with mean 1 for a set of workers. Each round deals the distribution's quantiles
/// to them in a new order, so the slowest of n is as slow as it should be in every round, and a
/// few steps give the answer of many.
class Draws {
 public:
  /// An exponential distribution raised to the power `tail`. With no workers, every draw is 0.
  Draws(long workers, double tail, long seed);

  void next_round();
  double of(long worker) const;

  /// For things without a fixed place, such as messages: deals the next worker's.
  double next();

 private:
  std::vector<float> quantiles_;
  long seed_;
  long round_ = 0;
  std::size_t dealt_ = 0;
};

}  // namespace orrery::model
