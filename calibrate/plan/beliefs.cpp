#include "calibrate/plan/beliefs.hpp"

#include <algorithm>

#include "calibrate/fit/interval.hpp"

namespace orrery::calibrate {
namespace {

/// Clips the tails: a few extreme draws would dominate the variance, but not affect a 90% interval.
Eigen::VectorXd clipped_and_centred(Sample sample) {
  constexpr std::size_t tail = draw_count / 40;
  Sample sorted = sample;
  std::ranges::sort(sorted);
  for (double& value : sample)
    value = std::clamp(value, sorted[tail], sorted[draw_count - 1 - tail]);
  const Eigen::Map<Eigen::ArrayXd> values(sample.data(), draw_count);
  return values - values.mean();
}

}  // namespace

Beliefs::Beliefs(Posterior& posterior, std::span<const scenarios::Run> runs,
                 std::span<const Prediction> predictions, std::size_t question_count)
    : runs_(runs), predictions_(predictions) {
  const long count = std::ssize(runs);
  Eigen::MatrixXd drawn(draw_count, count);
  for (long i = 0; i < count; ++i) {
    drawn.col(i) = clipped_and_centred(posterior.draws.log_ratios(predictions[i].outcome));
    kinds_.emplace_back(family_of(posterior.model.costs.resolved(runs[i])), runs[i].runtime);
  }
  covariance_ = drawn.transpose() * drawn / draw_count;
  std::vector<double> correction_sds;
  for (const Prediction& each : predictions)
    correction_sds.push_back(correction_sd(each.evidence, each.outcome));
  for (long i = 0; i < count; ++i) {
    const Prediction& a = predictions[i];
    covariance_(i, i) += std::pow(correction_sds[i], 2);
    for (long j = 0; j < i; ++j) {
      const Prediction& b = predictions[j];
      covariance_(j, i) = covariance_(i, j) +=
          correction_sds[i] * correction_sds[j] *
          posterior.residuals.correlation(runs[i], a.outcome.throughput_share, runs[j],
                                          b.outcome.throughput_share);
    }
  }
  for (long i = 0; i < static_cast<long>(question_count); ++i) {
    const Prediction& answer = predictions[i];
    doublings_.push_back(answer.evidence.doublings);
    width_factors_.push_back(std::log(answer.high_seconds / answer.low_seconds) /
                             std::sqrt(variance_of(i, covariance_(i, i), doublings_[i])));
  }
}

double Beliefs::variance_of(long question, double shared_variance, double doublings) const {
  Evidence evidence = predictions_[question].evidence;
  evidence.doublings = doublings;
  return std::max(shared_variance, 0.0) + std::pow(evidence.noise_sd(), 2) +
         std::pow(unexplained_sd(evidence, predictions_[question].outcome), 2);
}

double Beliefs::variance_of_measuring(long run, int repetitions) const {
  return covariance_(run, run) + std::pow(predictions_[run].evidence.noise_sd(), 2) / repetitions;
}

double Beliefs::doublings_with(long question, long run) const {
  if (kinds_[question] != kinds_[run]) return doublings_[question];
  const auto scale_of = [&](long i) {
    return Scale{runs_[i].nodes, messages_a_node(runs_[i], predictions_[i].outcome)};
  };
  return std::min(doublings_[question], doublings_past(scale_of(run), scale_of(question)));
}

double Beliefs::log_width() const {
  double sum = 0;
  for (long i = 0; i < std::ssize(doublings_); ++i)
    sum += width_factors_[i] * std::sqrt(variance_of(i, covariance_(i, i), doublings_[i]));
  return sum / static_cast<double>(doublings_.size());
}

double Beliefs::log_width_with(long run, int repetitions) const {
  double sum = 0;
  for (long i = 0; i < std::ssize(doublings_); ++i) {
    const double learned =
        std::pow(covariance_(i, run), 2) / variance_of_measuring(run, repetitions);
    sum += width_factors_[i] *
           std::sqrt(variance_of(i, covariance_(i, i) - learned, doublings_with(i, run)));
  }
  return sum / static_cast<double>(doublings_.size());
}

void Beliefs::measure(long run, int repetitions) {
  for (long i = 0; i < std::ssize(doublings_); ++i) doublings_[i] = doublings_with(i, run);
  const Eigen::VectorXd shared = covariance_.col(run);
  covariance_ -= shared * shared.transpose() / variance_of_measuring(run, repetitions);
}

}  // namespace orrery::calibrate
