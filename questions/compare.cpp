#include "questions/compare.hpp"

#include "calibrate/fit/interval.hpp"
#include "platforms/description.hpp"

namespace orrery::model {
namespace {

/// The assumed correlation between the model's errors on two different topologies.
constexpr double other_topology_correlation = 0.5;

bool have_the_same_devices(const Candidate& a, const Candidate& b) {
  const auto figures = [](const Candidate& candidate) {
    const platforms::Node& node = candidate.platform->nodes().front();
    const ByBound peaks = peaks_of(node, candidate.run.device);
    return std::array{peaks.fp32, peaks.fp64, peaks.memory,
                      candidate.run.on_gpu() ? node.gpu_cache_bytes : node.cache_bytes};
  };
  return figures(a) == figures(b);
}

class PairedDraws {
 public:
  explicit PairedDraws(const Model& model) : model_(model), draws_(model), residuals_(model) {}

  Estimate ratio(const Candidate& first, const Candidate& second) {
    if (first.prediction == second.prediction) return {};
    const auto side = [](const Prediction& each) {
      return calibrate::Side{each.evidence, each.outcome, each.cost_draws, each.seconds};
    };
    return ratio_of(draws_, side(*first.prediction), side(*second.prediction),
                    correlations(first, second));
  }

 private:
  calibrate::Correlations correlations(const Candidate& first, const Candidate& second) {
    const scenarios::Run a = model_.costs.resolved(as_modelled(model_, first.run));
    const scenarios::Run b = model_.costs.resolved(as_modelled(model_, second.run));
    // Each doubling beyond the data adds an independent error, so both runs share the error of the
    // one that is nearer to the data.
    const auto [fewer, more] =
        std::minmax(first.prediction->evidence.doublings, second.prediction->evidence.doublings);
    const double shared_way = more > 0 ? std::sqrt(fewer / more) : 1;
    const bool same_kernel = calibrate::family_of(a) == calibrate::family_of(b);
    const bool same_topology = topology_name(*first.platform) == topology_name(*second.platform);
    return {.residual = residuals_.remaining_correlation(a, first.prediction->outcome, b,
                                                         second.prediction->outcome),
            .device = same_kernel && have_the_same_devices(first, second) ? 1.0 : 0.0,
            .unexplained = shared_way * calibrate::overhead_likeness(a, b) *
                           (same_topology ? 1 : other_topology_correlation)};
  }

  const Model& model_;
  calibrate::Draws draws_;
  calibrate::Residuals residuals_;
};

}  // namespace

TimeRatio paired_ratios(const Model& model) {
  return
      [draws = std::make_shared<PairedDraws>(model)](
          const Candidate& first, const Candidate& second) { return draws->ratio(first, second); };
}

std::optional<Estimate> ratio_of(Quantity quantity, const Candidate& first, const Candidate& second,
                                 const Estimate& time_ratio) {
  const Consumption& a = first.prediction->consumption;
  const Consumption& b = second.prediction->consumption;
  if (!a[quantity] || !b[quantity] || a[quantity]->per_second == 0) return std::nullopt;
  const double a_sd = a[quantity]->log_sd;
  const double b_sd = b[quantity]->log_sd;
  return time_ratio.times(
      b[quantity]->per_second / a[quantity]->per_second,
      a.watts_source == b.watts_source ? std::abs(a_sd - b_sd) : std::hypot(a_sd, b_sd));
}

Verdict verdict_on(const Estimate& ratio) {
  // Folding makes simulations of the same run differ by this factor.
  constexpr double precision = 1.001;
  if (ratio.high < 1 / precision) return Verdict::less;
  if (ratio.low > precision) return Verdict::more;
  if (ratio.low >= 1 / indifference && ratio.high <= indifference) return Verdict::same;
  if (ratio.high <= precision) return Verdict::at_most;
  return ratio.low >= 1 / precision ? Verdict::at_least : Verdict::cannot_tell;
}

std::string_view name_for_times(Verdict verdict) {
  constexpr std::array names{"faster", "no slower", "same", "no faster", "slower", "cannot tell"};
  return names.at(static_cast<std::size_t>(verdict));
}

}  // namespace orrery::model
