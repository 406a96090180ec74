#include "model/costs/noise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/random.hpp"

namespace orrery::model {
namespace {

/// Interruptions are mostly short but have a long tail; a node's speed varies far less.
constexpr double jitter_tail = 2;
constexpr double spread_tail = 0.5;

/// The task length that noise.*.jitter refers to. The variances of independent interruptions add,
/// so their effect grows with the square root of a task's length.
constexpr double jitter_reference_seconds = 1e-3;

}  // namespace

Draws::Draws(long workers, double tail, long seed) : tail_(tail), seed_(seed) {
  double sum = 0;
  for (long i = 0; i < workers; ++i) {
    const double above = (static_cast<double>(i) + 0.5) / static_cast<double>(workers);
    sum += quantiles_.emplace_back(std::pow(-std::log(above), tail));
  }
  if (workers > 0) scale_ = static_cast<double>(workers) / sum;
  for (float& quantile : quantiles_) quantile *= static_cast<float>(scale_);
  next_round();
}

void Draws::deal_to(long workers, bool keeps_worst) {
  if (workers >= std::ssize(quantiles_)) return;
  all_ = std::exchange(quantiles_, std::vector<float>(workers));
  std::ranges::sort(all_, std::greater());
  keeps_worst_ = keeps_worst;
  next_round();
}

void Draws::next_round() {
  // Not std::shuffle, whose order differs between standard libraries.
  const auto key = static_cast<long>(hashed({seed_, round_++}));
  for (std::size_t i = 0; !all_.empty() && i < quantiles_.size(); ++i) {
    const std::size_t within =
        i == 0 && keeps_worst_ ? 0 : hashed({key, ~static_cast<long>(i)}) % all_.size();
    quantiles_[i] = all_[(i * all_.size() + within) / quantiles_.size()];
  }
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

double Draws::expected_worst(double count) const {
  std::vector<float> sorted = quantiles_;
  std::ranges::sort(sorted);
  double mean = 0;
  const auto size = static_cast<double>(sorted.size());
  for (double below = 0; const float quantile : sorted) {
    mean += quantile * (std::pow((below + 1) / size, count) - std::pow(below / size, count));
    ++below;
  }
  return mean;
}

double Draws::worst_of(double count) const {
  if (quantiles_.empty()) return 0;
  const double rivals = std::min(count, static_cast<double>(quantiles_.size()));
  return std::max(1.0, scale_ * std::pow(std::log(2 * rivals), tail_));
}

Noise::Noise(CostModel& model, const scenarios::Run& run, std::optional<long> seed)
    : parameters_(&model.parameters),
      jitter_(model.parameters.obtain(run.on_gpu()
                                          ? Parameter{"noise.gpu.jitter", "s", 0.5e-6, 1.5}
                                          : Parameter{"noise.cpu.jitter", "s", 2e-6, 1.5})),
      spread_(model.parameters.obtain({"noise.node_spread", "ratio", 0.002, 1.2})),
      jitter_draws_(seed ? run.ranks() * run.workers_per_rank() : 0, jitter_tail,
                    3 * seed.value_or(0)),
      spread_draws_(seed ? run.nodes : 0, spread_tail, 3 * seed.value_or(0) + 1),
      link_draws_(seed ? run.nodes : 0, jitter_tail, 3 * seed.value_or(0) + 2) {}

Cost Noise::mean_jitter(double seconds) const {
  return {jitter_, Part::waiting,
          (*parameters_)[jitter_].value * std::sqrt(seconds / jitter_reference_seconds)};
}

Cost Noise::mean_spread(double seconds) const {
  return {spread_, Part::waiting, (*parameters_)[spread_].value * seconds};
}

Cost Noise::on_work(long worker, long node, double seconds) const {
  Cost cost(jitter_, Part::waiting,
            (*parameters_)[jitter_].value * jitter_draws_.of(worker) *
                std::sqrt(seconds / jitter_reference_seconds));
  cost.add(spread_, Part::waiting,
           (*parameters_)[spread_].value * spread_draws_.of(node) * seconds);
  return cost;
}

}  // namespace orrery::model
