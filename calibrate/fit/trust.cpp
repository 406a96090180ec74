#include "calibrate/fit/trust.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "calibrate/fit/curve.hpp"
#include "calibrate/fit/error_scale.hpp"
#include "calibrate/fit/sampling.hpp"
#include "scenarios/described/starts.hpp"
#include "scenarios/described/timed.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

/// Assumed: the log odds that a description is right, before any run. A few timings cannot tell a
/// right one from one whose costs were bent to fit them, so it matters who wrote it, and for what.
/// In the order of Authorship.
constexpr std::array prior_log_odds{-5.0, -2.0, 7.0};

constexpr std::size_t most_curve_runs = 200;

/// Which explanation each draw takes: each about as often as its weight says.
std::vector<long> resampled(const Eigen::ArrayXf& weights) {
  std::vector<double> sums(weights.begin(), weights.end());
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  std::vector<long> chosen;
  for (const double chance : Draws::uniform("explanation"))
    chosen.push_back(std::ranges::lower_bound(sums, chance * sums.back()) - sums.begin());
  return chosen;
}

/// Whether the time of a unit of work falls with the nodes, more than half as fast as it would if
/// the work were divided among them once more.
bool outruns_its_work(const std::vector<Observation>& observations) {
  const auto [fewest, most] =
      std::ranges::minmax(observations, {}, [](const Observation& each) { return each.run.nodes; });
  const auto unit_seconds = [](const Observation& each) {
    const CurvePoint point = curve_point_of(each.run);
    return each.median_seconds() / point.steps / point.share * std::sqrt(point.nodes);
  };
  return unit_seconds(most) < unit_seconds(fewest);
}

}  // namespace

struct Trust::Family {
  std::vector<Observation> observations;
  std::optional<Curve> curve;
  std::vector<long> explanations;
  double trust = 1;
  /// The file lets the problem grow with the nodes, and the runs show that it does not.
  bool is_fixed_after_all = false;

  CurvePoint point_of(const scenarios::Run& resolved_run) const {
    CurvePoint point = curve_point_of(resolved_run);
    if (is_fixed_after_all) {
      point.work /= point.nodes;
      point.share /= point.nodes;
    }
    return point;
  }
};

Trust::Trust(const Model& model) : model_(model) {}

Trust::~Trust() = default;

const Trust::Family& Trust::family(const scenarios::Run& run) {
  const std::string name = family_of(model_.costs.resolved(run));
  std::unique_ptr<Family>& family = families_[name];
  if (family) return *family;
  family = std::make_unique<Family>();
  std::set<long> node_counts;
  for (Observation observation : model_.observations) {
    observation.run = model_.costs.resolved(observation.run);
    if (observation.run[scenarios::arguments::timed] != scenarios::Timed::all ||
        family_of(observation.run) != name)
      continue;
    node_counts.insert(observation.run.nodes);
    family->observations.push_back(std::move(observation));
  }
  if (node_counts.size() < 2) return *family;
  family->observations = representative(std::move(family->observations), most_curve_runs);
  std::vector<double> simulated_seconds;
  for (const Observation& each : family->observations)
    simulated_seconds.push_back(each.simulated_seconds);
  const auto make_curve = [&]() -> const Curve& {
    std::vector<CurveRun> runs;
    for (const Observation& each : family->observations)
      runs.push_back({family->point_of(each.run), each.measured_seconds});
    return family->curve.emplace(std::move(runs), run.workload->traits().kind, run.device,
                                 shipped_priors());
  };
  const Curve& curve = make_curve();
  if (curve.is_weak() && !run.is_timings_alone() && outruns_its_work(family->observations)) {
    family->is_fixed_after_all = true;
    make_curve();
  }
  family->explanations = resampled(curve.weights());
  if (run.is_timings_alone()) {
    family->trust = 0;
    return *family;
  }
  const auto& described = dynamic_cast<const scenarios::DescribedApplication&>(*run.workload);
  // A user who has timed the file's phases has found them in the program.
  const bool has_timed_phases = std::ranges::any_of(
      family->observations, [](const Observation& each) { return !each.phase_seconds.empty(); });
  const scenarios::Authorship authorship =
      has_timed_phases ? scenarios::Authorship::own : scenarios::authorship_of(described.text());
  const double log_odds = prior_log_odds.at(static_cast<std::size_t>(authorship)) +
                          curve.log_bayes_factor(simulated_seconds);
  family->trust = std::round(draw_count / (1 + std::exp(-log_odds))) / draw_count;
  return *family;
}

double Trust::in_description_of(const scenarios::Run& run) {
  const bool is_whole =
      run.is_described() && run[scenarios::arguments::timed] == scenarios::Timed::all;
  return is_whole ? family(run).trust : 1;
}

scenarios::Run Trust::as_measured(const scenarios::Run& run) {
  const scenarios::Run asked = model_.costs.resolved(run);
  const std::vector<Observation>& measured = family(run).observations;
  const std::string options = curve_point_of(asked).options;
  const auto has_its_options = [&](const Observation& each) {
    return curve_point_of(each.run).options == options;
  };
  if (std::ranges::any_of(measured, has_its_options)) return run;
  scenarios::Run like = measured.back().run.on_nodes(run.nodes);
  like.steps = run.steps;
  for (const scenarios::Argument* size : run.workload->traits().arguments) {
    if (size->grows) like.arguments.set(*size, run.arguments.number(*size));
  }
  return like;
}

void Trust::add_to(Evidence& evidence, const scenarios::Run& run, double asked_seconds,
                   double simulated_seconds, Draws& draws) {
  const Family& own = family(run);
  const Forecast forecast =
      own.curve.value().forecast(own.point_of(model_.costs.resolved(as_measured(run))));
  const Sample& errors = draws.errors("curve");
  // Assumed: a wrong description has the direction of a change right, and its size only roughly.
  const double effect_sd = std::log(asked_seconds / simulated_seconds) / 2;
  const Sample& effect_errors = draws.errors("effect");
  std::vector<double> ideal_shares;
  for (std::size_t i = 0; i < draw_count; ++i) {
    const long chosen = own.explanations[i];
    const double error = forecast.scale[chosen] * errors[i] * interval_scales / interval_deviations;
    evidence.curve_draws.push_back(static_cast<float>(forecast.log_seconds[chosen] + error +
                                                      effect_sd * effect_errors[i] -
                                                      std::log(simulated_seconds)));
    ideal_shares.push_back(forecast.ideal_share[chosen]);
  }
  evidence.trust = own.trust;
  evidence.ideal_share = median(ideal_shares);
  const Eigen::Map<Eigen::ArrayXf> logs(evidence.curve_draws.data(), draw_count);
  evidence.curve_sd_a_doubling =
      std::sqrt((logs - logs.mean()).square().mean()) / std::max(evidence.doublings, 1.0);
}

}  // namespace orrery::calibrate
