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

Draws::Draws(long workers, long dealt, double tail, long seed)
    : workers_(workers), tail_(tail), seed_(seed), quantiles_(std::min(workers, dealt)) {
  // With more workers than this, the mean of the quantiles is that of the distribution.
  constexpr long most_summed = 512;
  double sum = 0;
  for (long i = 0; i < workers && workers <= most_summed; ++i)
    sum += quantile(static_cast<double>(i));
  scale_ = sum > 0 ? static_cast<double>(workers) / sum : 1 / std::tgamma(1 + tail);
  for (std::size_t i = 0; i < quantiles_.size(); ++i)
    quantiles_[i] = static_cast<float>(quantile(static_cast<double>(i)));
  next_round(workers);
}

double Draws::quantile(double position) const {
  return scale_ * std::pow(-std::log((position + 0.5) / static_cast<double>(workers_)), tail_);
}

double Draws::position_of_worst(long rivals) const {
  return std::max(static_cast<double>(workers_) / static_cast<double>(rivals) - 1, 0.0) / 2;
}

void Draws::next_round(long rivals) {
  // Not std::shuffle, whose order differs between standard libraries.
  const auto key = static_cast<long>(hashed({seed_, round_++}));
  const long dealt = std::ssize(quantiles_);
  for (long i = 0; dealt < workers_ && i < dealt; ++i) {
    const long drawn = (i * workers_ + static_cast<long>(hashed({key, ~i}) % workers_)) / dealt;
    quantiles_[i] = static_cast<float>(quantile(i == 0 && rivals >= std::max(dealt, 2L)
                                                    ? position_of_worst(rivals)
                                                    : static_cast<double>(drawn)));
  }
  for (long i = dealt - 1; i > 0; --i)
    std::swap(quantiles_[i], quantiles_[hashed({key, i}) % (i + 1)]);
  dealt_ = 0;
}

double Draws::of(long worker) const {
  return quantiles_.empty() ? 0 : quantiles_[worker % std::ssize(quantiles_)];
}

double Draws::next() {
  if (dealt_ == quantiles_.size()) next_round(1);
  return quantiles_.empty() ? 0 : quantiles_[dealt_++];
}

double Draws::expected_worst(double count) {
  const auto [known, is_new] = expected_worsts_.try_emplace(count);
  const auto none_before = [&](long position) {
    return std::pow(1 - static_cast<double>(position) / static_cast<double>(workers_), count);
  };
  // Far from the top, neighbouring quantiles are nearly equal, and are taken together.
  for (long first = 0, end = 0; is_new && first < workers_; first = end) {
    end = std::min(first + 1 + first / 16, workers_);
    known->second += quantile(static_cast<double>(first + end - 1) / 2) *
                     (none_before(first) - none_before(end));
  }
  return known->second;
}

double Draws::worst_beyond_sample(long rivals) const {
  const long dealt = std::ssize(quantiles_);
  if (dealt == 0 || rivals <= dealt) return 0;
  return quantile(position_of_worst(rivals)) - quantile(position_of_worst(dealt));
}

Noise::Noise(CostModel& model, const scenarios::Run& run, std::optional<long> seed,
             std::optional<long> nodes)
    : parameters_(&model.parameters),
      jitter_(model.parameters.obtain(run.on_gpu()
                                          ? Parameter{"noise.gpu.jitter", "s", 0.5e-6, 1.5}
                                          : Parameter{"noise.cpu.jitter", "s", 2e-6, 1.5})),
      spread_(model.parameters.obtain({"noise.node_spread", "ratio", 0.002, 1.2})),
      workers_a_draw_(run.is_described() && !run.on_gpu() ? run.workers_per_rank() : 1),
      jitter_draws_(
          seed ? run.ranks() * run.workers_per_rank() / workers_a_draw_ : 0,
          nodes.value_or(run.nodes) * run.ranks_per_node * run.workers_per_rank() / workers_a_draw_,
          jitter_tail, 3 * seed.value_or(0)),
      spread_draws_(seed ? run.nodes : 0, nodes.value_or(run.nodes), spread_tail,
                    3 * seed.value_or(0) + 1),
      link_draws_(seed ? run.nodes : 0, nodes.value_or(run.nodes), jitter_tail,
                  3 * seed.value_or(0) + 2) {}

Cost Noise::beyond_sample(long rivals, double seconds) const {
  return {jitter_, Part::waiting,
          (*parameters_)[jitter_].value * jitter_draws_.worst_beyond_sample(rivals) *
              std::sqrt(seconds / jitter_reference_seconds)};
}

Cost Noise::on_work(long worker, long node, double seconds) const {
  Cost cost(jitter_, Part::waiting,
            (*parameters_)[jitter_].value * jitter_draws_.of(worker / workers_a_draw_) *
                std::sqrt(seconds / jitter_reference_seconds));
  cost.add(spread_, Part::waiting,
           (*parameters_)[spread_].value * spread_draws_.of(node) * seconds);
  return cost;
}

}  // namespace orrery::model
