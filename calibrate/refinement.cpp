#include "calibrate/refinement.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "model/residuals.hpp"
#include "support/process.hpp"

namespace orrery::calibrate {
namespace {

using model::Parameter;
using model::ParameterKind;

/// Fewer steps than a prediction takes, and link queues in place of SimGrid's sharing.
constexpr model::Effort quick{.operations = 8'000, .sharing = model::Sharing::link_queues};

constexpr model::Spread first_guess{0.3, 0.3};
constexpr model::Spread usual_error{0.02, 0.15};

/// However many runs of one kind there are, they share the model's faults, and tell about as much
/// as this many independent ones.
constexpr double independent_runs = 40;

/// A cost is identified if the data shrinks its doubt to this share.
constexpr double identified_doubt = 0.75;

double log_cost(const Parameter& parameter) {
  return parameter.exponent() * std::log(parameter.value);
}

}  // namespace

Refinement::Refinement(model::CostModel costs, model::Network& network,
                       std::vector<Observation> observations)
    : costs_(std::move(costs)), network_(network), observations_(std::move(observations)) {
  model::Effort listing = quick;
  listing.with_idle_parameters = true;
  for (const model::Outcome& outcome : outcomes_at(costs_, listing)) {
    for (const auto& [parameter, seconds] : outcome.influences) {
      if (parameter.kind == ParameterKind::size) continue;
      if (positions_.try_emplace(parameter.name, unknowns_.size()).second)
        unknowns_.push_back(parameter);
    }
  }
  Point defaults;
  for (const Parameter& unknown : unknowns_) {
    defaults.push_back(log_cost(unknown));
    state_.problem.priors.push_back({defaults.back(), unknown.log_sd});
  }
  state_.problem.held.resize(unknowns_.size());
  state_.problem.equations.resize(observations_.size());
  state_ = simulated_at(defaults);
  weigh(first_guess);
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

std::vector<model::Outcome> Refinement::outcomes_at(const model::CostModel& costs,
                                                    const model::Effort& effort) const {
  std::vector<model::Outcome> outcomes(observations_.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < outcomes.size(); i = next++) {
      outcomes[i] = simulate(costs, network_, observations_[i].run, effort);
    }
  };
  std::vector<std::future<void>> helpers;
  const bool threaded = effort.sharing == model::Sharing::link_queues;
  for (std::size_t core = 1; threaded && core < std::min<std::size_t>(usable_cores(), 16); ++core) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (auto& helper : helpers) helper.get();
  return outcomes;
}

Refinement::State Refinement::simulated_at(Point point) const {
  State state{std::move(point), state_.problem, {}, 0};
  const std::vector<model::Outcome> outcomes = outcomes_at(costs_at(state.point), quick);
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    Equation& equation = state.problem.equations[i];
    equation.log_error = std::log(outcomes[i].seconds / observations_[i].median_seconds());
    equation.shares.clear();
    for (const auto& [parameter, seconds] : outcomes[i].influences) {
      equation.shares.push_back({positions_.at(parameter.name), seconds / outcomes[i].seconds});
    }
    state.steady_shares.push_back(outcomes[i].steady_share);
  }
  state.misfit = misfit_at(state.problem, state.point);
  return state;
}

void Refinement::weigh(model::Spread spread) {
  const auto kind_of = [&](const Observation& observation) {
    return std::pair(model::family_of(costs_.resolved(observation.run)), observation.run.variant);
  };
  std::map<decltype(kind_of({})), double> counts;
  for (const Observation& observation : observations_) ++counts[kind_of(observation)];
  for (std::size_t i = 0; i < observations_.size(); ++i) {
    Equation& equation = state_.problem.equations[i];
    equation.sd = spread.at(state_.steady_shares[i]);
    equation.weight = std::min(1.0, independent_runs / counts[kind_of(observations_[i])]);
  }
  state_.misfit = misfit_at(state_.problem, state_.point);
}

model::Spread Refinement::residual_spread() const {
  std::vector<model::Deviation> errors;
  for (std::size_t i = 0; i < observations_.size(); ++i) {
    errors.push_back({state_.problem.equations[i].log_error, state_.steady_shares[i]});
  }
  const model::Spread seen = spread_of(errors, usual_error);
  // Chasing the last thousandth would bend the overheads out of shape.
  return {std::max(seen.steady, usual_error.steady / 4),
          std::max(seen.other, usual_error.other / 4)};
}

void Refinement::descend(int passes) {
  double damping = 0.02;
  for (int pass = 0; pass < passes; ++pass) {
    State trial = simulated_at(improved(state_.problem, state_.point, damping));
    const double gain = state_.misfit - trial.misfit;
    if (gain > 0) state_ = std::move(trial);
    if (std::abs(gain) < 0.01) return;
    damping = gain > 0 ? damping / 3 : std::max(8 * damping, 1.0);
  }
}

void Refinement::search() {
  descend(4);
  weigh(usual_error);
  const State rough = state_;
  descend(4);
  State best = state_;
  for (const double factor : {6.0, 60.0}) {
    Point start = rough.point;
    for (std::size_t i = 0; i < start.size(); ++i) {
      if (unknowns_[i].kind == ParameterKind::bottleneck)
        start[i] = log_cost(unknowns_[i]) + std::log(factor);
    }
    state_ = simulated_at(start);
    descend(7);
    if (state_.misfit < best.misfit) best = state_;
  }
  state_ = best;
  for (int round = 0; round < 2; ++round) {
    weigh(residual_spread());
    descend(5);
  }
}

void Refinement::hold_unidentified() {
  Problem& problem = state_.problem;
  const std::size_t count = unknowns_.size();
  Point point = state_.point;
  // One at a time: of costs that only show as a sum, the last is identified once the others are
  // held.
  for (;;) {
    const std::vector<double> covariance = covariance_at(problem, false);
    double most_doubt = identified_doubt;
    std::size_t least_known = count;
    for (std::size_t i = 0; i < count; ++i) {
      const Prior& prior = problem.priors[i];
      const double doubt = std::sqrt(covariance[i * count + i]) / prior.sd;
      const bool was_moved = std::abs(point[i] - prior.mean) > prior.sd / 3;
      if (problem.held[i] || was_moved || doubt <= most_doubt) continue;
      most_doubt = doubt;
      least_known = i;
    }
    if (least_known == count) break;
    problem.held[least_known] = true;
    point[least_known] = problem.priors[least_known].mean;
  }
  state_ = simulated_at(point);
  descend(4);
}

void Refinement::keep_up_to(long nodes) {
  std::erase_if(observations_,
                [&](const Observation& observation) { return observation.run.nodes > nodes; });
  state_.problem.equations.resize(observations_.size());
  state_ = simulated_at(state_.point);
  weigh(residual_spread());
}

void Refinement::store_in(model::Model& model) const {
  const std::size_t count = unknowns_.size();
  const std::vector<double> covariance = covariance_at(state_.problem, true);
  std::vector<bool> felt(count);
  for (const Equation& equation : state_.problem.equations) {
    for (const Share& share : equation.shares) felt[share.unknown] = true;
  }
  const model::CostModel all = costs_at(state_.point);
  model.costs = costs_;
  model.covariance = {};
  for (const auto& [name, i] : positions_) {
    if (!felt[i]) continue;
    Parameter parameter = *all.parameters.find(name);
    parameter.fitted = !state_.problem.held[i];
    parameter.log_sd = std::sqrt(covariance[i * count + i]);
    model.costs.parameters.set(parameter);
    model.covariance.names.push_back(name);
    for (const auto& [other, j] : positions_) {
      if (felt[j]) model.covariance.values.push_back(covariance[i * count + j]);
    }
  }
  // As a prediction would simulate them, so that residuals also make up for the quicker passes.
  const std::vector<model::Outcome> outcomes = outcomes_at(model.costs, {});
  model.anchors = observations_;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    model.anchors[i].simulated_seconds = outcomes[i].seconds;
    model.anchors[i].steady_share = outcomes[i].steady_share;
  }
}

}  // namespace orrery::calibrate
