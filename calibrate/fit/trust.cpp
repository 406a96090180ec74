#include "calibrate/fit/trust.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "calibrate/fit/curve.hpp"
#include "calibrate/fit/error_scale.hpp"
#include "calibrate/fit/sampling.hpp"
#include "scenarios/described/starts.hpp"
#include "scenarios/described/timed.hpp"
#include "support/error.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

/// Assumed: the log odds that a description is right, before any run. A few timings cannot tell a
/// right one from one whose costs were bent to fit them, so it matters who wrote it, and for what.
/// In the order of Authorship.
constexpr std::array prior_log_odds{-5.0, -2.0, 7.0};

/// Assumed: the same for a description that promises far better scaling than the runs show. Few
/// programs turn for the better, and most wrong files say so, whoever wrote them.
constexpr double promising_log_odds = -3;

/// Assumed: by how much a right description may seem to do that, even if the runs are quiet.
constexpr double least_promise_sd = 0.03;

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

bool can_grow(const platforms::Platform& platform) {
  try {
    platform.grown_to(static_cast<int>(platform.nodes().size()) + 1);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

struct Trust::Family {
  std::vector<Observation> observations;
  /// One for each observation.
  std::vector<CurvePoint> points;
  std::optional<Curve> curve;
  std::vector<long> explanations;
  /// Timings alone have no description that could be right.
  double log_prior_odds = -std::numeric_limits<double>::infinity();
  double log_bayes_factor = 0;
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

  Sample log_seconds_by(const Forecast& forecast, Draws& draws) const {
    Sample logs = draws.errors("curve");
    for (std::size_t i = 0; i < draw_count; ++i) {
      const long chosen = explanations[i];
      logs[i] = forecast.log_seconds[chosen] +
                forecast.scale[chosen] * logs[i] * interval_scales / interval_deviations;
    }
    return logs;
  }

  /// The least time that the runs give reason to expect: ideal scaling from the finest of them,
  /// after the loss that the timings alone are fairly sure of in the next doubling. They are too
  /// gloomy about good programs to be asked about more.
  double log_best_seconds(const Observation& finest, const CurvePoint& asked, Draws& draws) const {
    const CurvePoint measured = point_of(finest.run);
    CurvePoint next = asked;
    next.nodes = std::min(asked.nodes, 2 * measured.nodes);
    next.share *= asked.nodes / next.nodes;
    const double ideal = std::log(finest.median_seconds() * next.share * next.steps /
                                  (measured.share * measured.steps)) -
                         finest.log_disturbance;
    Sample foretold = log_seconds_by(curve.value().forecast(next), draws);
    const auto hopeful = foretold.begin() + draw_count / 5;
    std::ranges::nth_element(foretold, hopeful);
    return std::max(ideal, *hopeful) + std::log(asked.share / next.share);
  }

  /// The probability that the description is right, if its answer beats that time by so many
  /// standard deviations.
  double trust(double promised_sds = 0) const {
    const double log_odds = std::max(log_prior_odds - promised_sds * promised_sds / 2,
                                     std::min(log_prior_odds, promising_log_odds)) +
                            log_bayes_factor;
    return std::round(draw_count / (1 + std::exp(-log_odds))) / draw_count;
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
    family->points.clear();
    for (const Observation& each : family->observations) {
      family->points.push_back(family->point_of(each.run));
      runs.push_back({family->points.back(), each.measured_seconds});
    }
    return family->curve.emplace(std::move(runs), run.workload->traits().kind, run.device,
                                 shipped_priors());
  };
  const Curve& curve = make_curve();
  if (curve.is_weak() && !run.is_timings_alone() && outruns_its_work(family->observations)) {
    family->is_fixed_after_all = true;
    make_curve();
  }
  family->explanations = resampled(curve.weights());
  if (run.is_timings_alone()) return *family;
  const auto& described = dynamic_cast<const scenarios::DescribedApplication&>(*run.workload);
  // A user who has timed the file's phases has found them in the program.
  const bool has_timed_phases = std::ranges::any_of(
      family->observations, [](const Observation& each) { return !each.phase_seconds.empty(); });
  const scenarios::Authorship authorship =
      has_timed_phases ? scenarios::Authorship::own : scenarios::authorship_of(described.text());
  family->log_prior_odds = prior_log_odds.at(static_cast<std::size_t>(authorship));
  family->log_bayes_factor = curve.log_bayes_factor(simulated_seconds);
  return *family;
}

const Observation* Trust::finest_before(const scenarios::Run& run) {
  const Family& own = family(run);
  if (run.is_timings_alone() || own.curve.value().is_weak()) return nullptr;
  // The run must be simulated on the platform that was measured.
  if (run.all_nodes() > std::ssize(model_.platform.nodes())) {
    if (!platform_grows_) platform_grows_ = can_grow(model_.platform);
    if (!*platform_grows_) return nullptr;
  }
  const CurvePoint asked = own.point_of(model_.costs.resolved(as_measured(run)));
  const auto finest = std::ranges::min_element(own.points, {}, [&](const CurvePoint& point) {
    return std::pair(point.options != asked.options, point.share);
  });
  if (asked.nodes <= finest->nodes || asked.share >= finest->share) return nullptr;
  const Observation& measured = own.observations[finest - own.points.begin()];
  // A longer run spreads a rare phase over more steps, which is no speed-up.
  if (run.steps != measured.run.steps && run.workload->phases(measured.run)->period() == 0)
    return nullptr;
  return &measured;
}

bool Trust::may_doubt(const scenarios::Run& run) {
  if (!run.is_described() || run[scenarios::arguments::timed] != scenarios::Timed::all)
    return false;
  const Family& own = family(run);
  return own.curve && (own.trust() < 1 || finest_before(run) != nullptr);
}

scenarios::Run Trust::as_measured(const scenarios::Run& run) {
  const scenarios::Run asked = model_.costs.resolved(run);
  const Family& own = family(run);
  if (std::ranges::count(own.points, curve_point_of(asked).options, &CurvePoint::options) > 0)
    return run;
  scenarios::Run like = own.observations.back().run.on_nodes(run.nodes);
  like.steps = run.steps;
  for (const scenarios::Argument* size : run.workload->traits().arguments) {
    if (size->grows) like.arguments.set(*size, run.arguments.number(*size));
  }
  return like;
}

void Trust::add_to(Evidence& evidence, const scenarios::Run& run, double asked_seconds,
                   double simulated_seconds, Draws& draws) {
  const Family& own = family(run);
  const CurvePoint point = own.point_of(model_.costs.resolved(as_measured(run)));
  double log_promise = 0;
  if (const Observation* finest = finest_before(run)) {
    log_promise = own.log_best_seconds(*finest, point, draws) - std::log(simulated_seconds) -
                  evidence.log_correction;
  }
  evidence.trust =
      own.trust(std::max(0.0, log_promise) / std::hypot(least_promise_sd, evidence.noise_sd()));
  if (evidence.trust == 1) return;
  const Forecast forecast = own.curve.value().forecast(point);
  const Sample foretold = own.log_seconds_by(forecast, draws);
  // Assumed: a wrong description has the direction of a change right, and its size only roughly.
  const double effect_sd = std::log(asked_seconds / simulated_seconds) / 2;
  const Sample& effect_errors = draws.errors("effect");
  std::vector<double> ideal_shares;
  for (std::size_t i = 0; i < draw_count; ++i) {
    evidence.curve_draws.push_back(static_cast<float>(foretold[i] + effect_sd * effect_errors[i] -
                                                      std::log(simulated_seconds)));
    ideal_shares.push_back(forecast.ideal_share[own.explanations[i]]);
  }
  evidence.ideal_share = median(ideal_shares);
  const Eigen::Map<Eigen::ArrayXf> logs(evidence.curve_draws.data(), draw_count);
  evidence.curve_sd_a_doubling =
      std::sqrt((logs - logs.mean()).square().mean()) / std::max(evidence.doublings, 1.0);
}

}  // namespace orrery::calibrate
