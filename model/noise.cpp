#include "model/noise.hpp"

#include <cmath>

#include "support/random.hpp"

namespace orrery::model {

Draws::Draws(long workers, double tail, long seed) : seed_(seed) {
  double sum = 0;
  for (long i = 0; i < workers; ++i) {
    const double above = (static_cast<double>(i) + 0.5) / static_cast<double>(workers);
    sum += quantiles_.emplace_back(std::pow(-std::log(above), tail));
  }
  for (float& quantile : quantiles_)
    quantile *= static_cast<float>(static_cast<double>(workers) / sum);
  next_round();
}

void Draws::next_round() {
  // Not std::shuffle, whose order differs between standard libraries.
  const auto key = static_cast<long>(hashed({seed_, round_++}));
  for (long i = std::ssize(quantiles_) - 1; i > 0; --i) {
    std::swap(quantiles_[i], quantiles_[hashed({key, i}) % (i + 1)]);
  }
  dealt_ = 0;
}

double Draws::of(long worker) const {
  return quantiles_.empty() ? 0 : quantiles_[worker % std::ssize(quantiles_)];
}

double Draws::next() {
  if (dealt_ == quantiles_.size()) next_round();
  return quantiles_.empty() ? 0 : quantiles_[dealt_++];
}

}  // namespace orrery::model
