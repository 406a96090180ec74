#include "calibrate/fit/refinement.hpp"

#include <algorithm>

#include "calibrate/fit/algorithm_choice.hpp"
#include "calibrate/fit/hardware_limits.hpp"
#include "calibrate/fit/identification.hpp"
#include "calibrate/fit/jobs.hpp"
#include "calibrate/fit/residuals.hpp"
#include "calibrate/fit/simulation_pass.hpp"
#include "calibrate/fit/weights.hpp"
#include "model/costs/kernel_costs.hpp"
#include "model/costs/power.hpp"
#include "scenarios/applications/application.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

using model::Parameter;
using model::ParameterKind;

/// Fewer steps than a prediction takes, and fair sharing in place of SimGrid.
constexpr model::Fidelity quick{
    .operations = 8'000, .sharing = model::Sharing::fair, .with_loads = false};

constexpr ErrorScale first_guess{0.3, 0.3};
constexpr ErrorScale usual_error{0.02, 0.15};

/// This share of a run's time is added to each phase's measured and simulated time before comparing
/// them. A shorter phase is mostly timer overhead and skew between ranks, and so counts for little.
constexpr double phase_margin = 0.02;

/// The fit may move the memory that an application file states by this factor, and no more. It
/// would otherwise explain any slow run as one whose data does not yet fit in cache.
constexpr double most_working_set_factor = 4;

/// Assumed: the standard deviation of a job's disturbance, over the excess scatter that shows it.
constexpr double disturbance_by_scatter = 4;

/// A job whose disturbance could be no larger than this is taken to have none.
constexpr double undisturbed_sd = 0.05;

/// A job whose overheads were slowed by this factor is an exception.
constexpr double least_disturbance_factor = 2;

double log_cost(const Parameter& parameter) {
  return parameter.exponent() * std::log(parameter.value);
}

bool is_floor(const Parameter& parameter) {
  return parameter.name.find(model::filling_infix) != std::string::npos;
}

void note_outcome(const model::Outcome& outcome, Observation& observation) {
  observation.simulated_seconds = outcome.seconds;
  observation.throughput_share = outcome.throughput_share;
  observation.messages = messages_a_node(observation.run, outcome);
  observation.gpu_busy_share = model::busy_share_of(observation.run, outcome);
  const LeastTime least = least_time(outcome);
  const auto if_beaten = [&](double least_seconds) {
    return beats(observation.median_seconds(), least_seconds) ? least_seconds : 0;
  };
  observation.beaten_wire_seconds = if_beaten(least.wire_seconds);
  // The platform gives a core one speed for both precisions; single precision may reach twice that.
  observation.beaten_peak_seconds =
      if_beaten(least.stated_peak_seconds / (observation.run.on_gpu() ? 1 : 2));
}

}  // namespace

Refinement::Refinement(model::CostModel costs, model::Network& network,
                       std::vector<Observation> observations)
    : costs_(std::move(costs)), network_(&network), observations_(std::move(observations)) {
  model::Fidelity listing = quick;
  listing.with_idle_parameters = true;
  for (const model::Outcome& outcome :
       simulate_observations(observations_, costs_, *network_, listing)) {
    for (const auto& [parameter, seconds] : outcome.influences) {
      if (parameter.kind == ParameterKind::size) continue;
      if (positions_.try_emplace(parameter.name, unknowns_.size()).second)
        unknowns_.push_back(parameter);
    }
  }
  Point defaults;
  for (const Parameter& unknown : unknowns_) {
    defaults.push_back(log_cost(unknown));
    Prior& prior = state_.problem.priors.emplace_back(defaults.back(), unknown.log_sd);
    if (unknown.kind == ParameterKind::efficiency && unknown.limit > 0)
      prior.lowest = -std::log(unknown.limit);
    if (unknown.name.ends_with(model::working_set_suffix)) {
      prior.lowest = -std::log(most_working_set_factor);
      prior.highest = std::log(most_working_set_factor);
    }
  }
  for (const Observation& observation : observations_) {
    if (!effects_.try_emplace(job_of(observation, costs_), defaults.size()).second) continue;
    defaults.insert(defaults.end(), {0, 0});
    state_.problem.priors.insert(state_.problem.priors.end(), {{0, 1}, {0, undisturbed_sd, 0}});
  }
  state_.problem.held.resize(defaults.size());
  state_.point = defaults;
}

model::CostModel Refinement::costs_at(const Point& point) const {
  model::CostModel costs = costs_;
  for (std::size_t i = 0; i < unknowns_.size(); ++i) {
    Parameter parameter = unknowns_[i];
    if (point[i] != log_cost(parameter))
      parameter.value = std::exp(parameter.exponent() * point[i]);
    costs.parameters.set(std::move(parameter));
  }
  return costs;
}

Refinement::State Refinement::simulated_at(Point point) const {
  State state{std::move(point), state_.problem, {}, 0};
  const std::vector<model::Outcome> outcomes =
      simulate_observations(observations_, costs_at(state.point), *network_, quick);
  const auto add = [&](const auto& simulated, double measured_seconds, double margin_seconds) {
    Equation& equation = state.problem.equations[state.throughput_shares.size()];
    const double all_seconds = simulated.seconds + margin_seconds;
    equation.log_error = std::log(all_seconds / (measured_seconds + margin_seconds));
    equation.jacobian_row.clear();
    for (const auto& [parameter, seconds] : simulated.influences)
      equation.jacobian_row.push_back({positions_.at(parameter.name), seconds / all_seconds});
    state.throughput_shares.push_back(simulated.throughput_share);
  };
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    add(outcomes[i], observations_[i].median_seconds(), 0);
    Equation& equation = state.problem.equations[i];
    const double loading = usual_error.at(outcomes[i].throughput_share);
    equation.log_error -= loading * state.point[effect_of_[i]];
    equation.jacobian_row.push_back({effect_of_[i], -loading});
    const double slowed = log_disturbance(i, state.point, outcomes[i].throughput_share);
    equation.log_error += slowed;
    if (state.problem.priors[effect_of_[i] + 1].sd > undisturbed_sd) {
      equation.jacobian_row.push_back(
          {effect_of_[i] + 1, 1 - outcomes[i].throughput_share * std::exp(-slowed)});
    }
  }
  for (const auto& [i, phase, seconds] : phase_timings_)
    add(outcomes[i].phases[phase], seconds, phase_margin * observations_[i].median_seconds());
  state.misfit = misfit_at(state.problem, state.point);
  return state;
}

void Refinement::weigh(ErrorScale scale) {
  const std::vector<double> weights = weights_of(observations_, costs_);
  for (std::size_t i = 0; i < state_.problem.equations.size(); ++i) {
    Equation& equation = state_.problem.equations[i];
    equation.sd = scale.at(state_.throughput_shares[i]);
    equation.weight =
        weights[i < weights.size() ? i : phase_timings_[i - weights.size()].observation];
  }
  std::vector<double> error_shares;
  for (std::size_t i = 0; i < observations_.size(); ++i)
    error_shares.push_back(usual_error.at(state_.throughput_shares[i]) / usual_error.overhead);
  std::map<std::string, double> scatter = excess_scatter(observations_, costs_, error_shares);
  bool has_changed = false;
  for (const auto& [job, i] : effects_) {
    // The effect of a job's nodes is about as large as a single run's error.
    state_.problem.priors[i].sd =
        std::min(scale.throughput / usual_error.throughput, scale.overhead / usual_error.overhead);
    double& sd = state_.problem.priors[i + 1].sd;
    const bool could_be_disturbed = sd > undisturbed_sd;
    sd = std::max(undisturbed_sd, disturbance_by_scatter * scatter[job]);
    if (sd == undisturbed_sd) state_.point[i + 1] = 0;
    has_changed |= could_be_disturbed != (sd > undisturbed_sd);
  }
  if (has_changed) state_ = simulated_at(state_.point);
  state_.misfit = misfit_at(state_.problem, state_.point);
}

double Refinement::log_disturbance(std::size_t observation, const Point& point,
                                   double throughput_share) const {
  return std::log1p((1 - throughput_share) * std::expm1(point[effect_of_[observation] + 1]));
}

ErrorScale Refinement::residual_scale() const {
  std::vector<Deviation> errors;
  for (std::size_t i = 0; i < observations_.size(); ++i) {
    errors.push_back({state_.problem.equations[i].log_error, state_.throughput_shares[i]});
  }
  const ErrorScale seen = fit_error_scale(errors, usual_error);
  // Too small a scale would distort the overheads to gain the last 0.1%, and too large a one would
  // accept a large error without finding its cause.
  return {std::clamp(seen.throughput, usual_error.throughput / 4, usual_error.throughput * 2),
          std::clamp(seen.overhead, usual_error.overhead / 4, usual_error.overhead * 2)};
}

void Refinement::descend(int passes) {
  // How far any unknown may move in one pass. It shrinks when critical paths change on the way.
  double trust_radius = 8;
  for (int pass = 0; pass < passes && trust_radius > 0.02; ++pass) {
    const Point point = improved(state_.problem, state_.point, trust_radius);
    double distance = 0;
    for (std::size_t i = 0; i < unknowns_.size(); ++i)
      distance = std::max(distance, std::abs(point[i] - state_.point[i]));
    State trial = simulated_at(point);
    const double gain = state_.misfit - trial.misfit;
    if (gain > 0) state_ = std::move(trial);
    if (gain >= 0 && gain < 0.01) return;
    trust_radius = gain > 0 ? 1.5 * trust_radius : distance / 3;
  }
}

bool Refinement::is_critical(std::size_t unknown) const {
  return std::ranges::any_of(state_.problem.equations, [&](const Equation& equation) {
    return std::ranges::any_of(equation.jacobian_row, [&](const Derivative& derivative) {
      return derivative.unknown == unknown && derivative.share > 0.1;
    });
  });
}

bool Refinement::raise_until_critical(std::size_t unknown) {
  for (int attempt = 0; attempt < 4; ++attempt) {
    Point point = state_.point;
    point[unknown] += std::log(4.0);
    state_ = simulated_at(point);
    if (is_critical(unknown)) return true;
  }
  return false;
}

void Refinement::search_for_bottlenecks() {
  State best = state_;
  for (std::size_t unknown = 0; unknown < unknowns_.size(); ++unknown) {
    if (unknowns_[unknown].kind == ParameterKind::bottleneck && raise_until_critical(unknown)) {
      descend(8);
      if (state_.misfit < best.misfit) best = state_;
    }
    state_ = best;
  }
}

void Refinement::search() {
  std::vector<Observation> all = observations_;
  // Enough noise explains any delay, and a GPU's floor any small run, so both are fixed until the
  // other costs have been fitted once.
  constexpr double out_of_the_way = 64;
  for (std::size_t i = 0; i < unknowns_.size(); ++i) {
    if (is_floor(unknowns_[i])) state_.point[i] -= std::log(out_of_the_way);
    state_.problem.held[i] = is_floor(unknowns_[i]) || unknowns_[i].name.starts_with("noise.");
  }
  use(sample_of(all));
  weigh(first_guess);
  descend(4);
  weigh(usual_error);
  descend(6);
  state_.problem.held.assign(state_.point.size(), false);
  // On one node count, slow nodes cannot be told from a slow kernel.
  const auto [fewest, most] =
      std::ranges::minmax(all, {}, [](const Observation& each) { return each.run.nodes; });
  if (const auto spread = positions_.find("noise.node_spread"); spread != positions_.end())
    state_.problem.held[spread->second] = fewest.run.nodes == most.run.nodes;
  weigh(residual_scale());
  descend(3);
  search_for_bottlenecks();
  use(std::move(all));
  for (int round = 0; round < 2; ++round) {
    weigh(residual_scale());
    descend(4);
  }
}

void Refinement::choose_algorithms() {
  constexpr int most_rounds = 3;
  for (int round = 0; round < most_rounds; ++round) {
    model::CostModel costs = costs_at(state_.point);
    std::erase_if(costs.rules, [](const scenarios::Rule& rule) { return rule.fitted; });
    const auto log_errors = [&](const std::vector<Observation>& runs) {
      std::vector<double> errors;
      for (const model::Outcome& outcome : simulate_observations(runs, costs, *network_, quick))
        errors.push_back(std::log(outcome.seconds / runs[errors.size()].median_seconds()));
      return errors;
    };
    const scenarios::Rules rules = likeliest_rules(observations_, costs_.rules, log_errors);
    if (rules == costs_.rules) return;
    costs_.rules = rules;
    state_ = simulated_at(state_.point);
    weigh(residual_scale());
    descend(5);
  }
}

double Refinement::move_to(model::Network& network) {
  network_ = &network;
  state_ = simulated_at(state_.point);
  descend(4);
  return state_.misfit;
}

void Refinement::use(std::vector<Observation> observations) {
  observations_ = std::move(observations);
  phase_timings_.clear();
  effect_of_.clear();
  for (std::size_t i = 0; i < observations_.size(); ++i) {
    effect_of_.push_back(effects_.at(job_of(observations_[i], costs_)));
    const auto& names = observations_[i].run.workload->traits().phase_names;
    for (const auto& [name, seconds] : observations_[i].phase_seconds) {
      const auto phase = std::ranges::find(names, name, &scenarios::PhaseName::name);
      phase_timings_.push_back(
          {i, static_cast<std::size_t>(phase - names.begin()), median(seconds)});
    }
  }
  state_.problem.equations.assign(observations_.size() + phase_timings_.size(), {});
  state_ = simulated_at(state_.point);
}

void Refinement::hold_if_only_bounded(std::size_t unknown) {
  const Prior prior = state_.problem.priors[unknown];
  const double bound = state_.point[unknown];
  if (bound > prior.mean - prior.sd / 3) return;
  const State start = state_;
  const Prior below = prior_below(prior, bound);
  state_.problem.priors[unknown] = below;
  state_.problem.held[unknown] = true;
  Point point = state_.point;
  point[unknown] = below.mean;
  state_ = simulated_at(point);
  descend(2);
  // Undo the move only if it fits the runs significantly worse; the floor's prior does not count.
  const double start_misfit = start.misfit - robust_loss((bound - prior.mean) / prior.sd);
  if (state_.misfit - start_misfit > std::pow(interval_deviations, 2) / 2) {
    state_ = start;
    return;
  }
  only_bounded_.insert(unknown);
}

void Refinement::hold_unidentified() {
  for (std::size_t unknown = 0; unknown < unknowns_.size(); ++unknown) {
    if (is_floor(unknowns_[unknown])) hold_if_only_bounded(unknown);
  }
  Point point = state_.point;
  calibrate::hold_unidentified(state_.problem, point, unknowns_.size());
  state_ = simulated_at(point);
  descend(4);
}

void Refinement::store_in(model::Model& model) const {
  const std::size_t count = state_.point.size();
  const std::vector<double> covariance = covariance_at(state_.problem, true);
  std::vector<bool> is_correlated(count);
  for (const Equation& equation : state_.problem.equations) {
    for (const Derivative& derivative : equation.jacobian_row)
      is_correlated[derivative.unknown] = !only_bounded_.contains(derivative.unknown);
  }
  const model::CostModel all = costs_at(state_.point);
  model.costs = costs_;
  model.covariance = {};
  for (const auto& [name, i] : positions_) {
    Parameter parameter = *all.parameters.find(name);
    if (only_bounded_.contains(i)) {
      parameter.log_sd = state_.problem.priors[i].sd;
      model.costs.parameters.set(parameter);
    }
    if (!is_correlated[i]) continue;
    parameter.fitted |= !state_.problem.held[i];
    parameter.log_sd = std::sqrt(covariance[i * count + i]);
    model.costs.parameters.set(parameter);
    model.covariance.names.push_back(name);
    for (const auto& [other, j] : positions_) {
      if (is_correlated[j]) model.covariance.values.push_back(covariance[i * count + j]);
    }
  }
  // Simulate as many steps as a prediction does, so that the residuals also correct for the fit's
  // shorter simulations. SimGrid would give nearly the same times, and cannot run in threads.
  const std::vector<model::Outcome> outcomes =
      simulate_observations(observations_, model.costs, *network_, [&](std::size_t i) {
        // A run that does little but compute has steps that are all alike.
        constexpr double nearly_all = 0.98;
        model::Fidelity fidelity{.sharing = model::Sharing::fair};
        if (state_.throughput_shares[i] > nearly_all && !observations_[i].run.is_described())
          fidelity.operations = quick.operations;
        return fidelity;
      });
  model.observations = observations_;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    note_outcome(outcomes[i], model.observations[i]);
    // Later jobs will have small disturbances too, so those stay in the residuals.
    if (state_.point[effect_of_[i] + 1] < std::log(least_disturbance_factor)) continue;
    model.observations[i].log_disturbance =
        log_disturbance(i, state_.point, outcomes[i].throughput_share);
  }
  model.ceilings = ceilings_of(model.observations, outcomes);
}

}  // namespace orrery::calibrate
