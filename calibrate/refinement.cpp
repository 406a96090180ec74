#include "calibrate/refinement.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include <fmt/format.h>

#include "model/residuals.hpp"
#include "scenarios/names.hpp"
#include "support/process.hpp"
#include "support/statistics.hpp"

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

/// Larger runs weigh more, since they are closer to the ones that will be asked about.
class Kind {
 public:
  void add(const Observation& observation) { relevance_ += relevance_of(observation); }

  double weight_of(const Observation& observation) const {
    // In a small table every run counts, since scaling shows only in the differences between them.
    constexpr double most_weight = 2;
    return std::min(most_weight, independent_runs * relevance_of(observation) / relevance_);
  }

 private:
  static double relevance_of(const Observation& observation) {
    return observation.run.is_probe() ? 1 : std::pow(static_cast<double>(observation.run.nodes), 2);
  }

  double relevance_ = 0;
};

/// A cost is identified if the data shrinks its doubt to this share.
constexpr double identified_doubt = 0.75;

/// Enough of each workload, runtime and device to find the way with.
std::vector<Observation> sample_of(const std::vector<Observation>& observations) {
  constexpr std::size_t each = 60;
  std::map<std::string, std::vector<Observation>> kinds;
  for (const Observation& observation : observations) {
    const scenarios::Run& run = observation.run;
    kinds[fmt::format("{} {} {}", name_of(run.workload), name_of(run.runtime), name_of(run.device))]
        .push_back(observation);
  }
  std::vector<Observation> sample;
  for (auto& [name, kind] : kinds)
    std::ranges::move(thinned(std::move(kind), each), std::back_inserter(sample));
  return sample;
}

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
  std::map<decltype(kind_of({})), Kind> counts;
  for (const Observation& observation : observations_) {
    counts[kind_of(observation)].add(observation);
  }
  for (std::size_t i = 0; i < observations_.size(); ++i) {
    Equation& equation = state_.problem.equations[i];
    equation.sd = spread.at(state_.steady_shares[i]);
    equation.weight = counts[kind_of(observations_[i])].weight_of(observations_[i]);
  }
  state_.misfit = misfit_at(state_.problem, state_.point);
}

model::Spread Refinement::residual_spread() const {
  std::vector<model::Deviation> errors;
  for (std::size_t i = 0; i < observations_.size(); ++i) {
    errors.push_back({state_.problem.equations[i].log_error, state_.steady_shares[i]});
  }
  const model::Spread seen = spread_of(errors, usual_error);
  // Chasing the last thousandth would bend the overheads out of shape, and excusing a large error
  // would leave its cause unfound.
  return {std::clamp(seen.steady, usual_error.steady / 4, usual_error.steady * 2),
          std::clamp(seen.other, usual_error.other / 4, usual_error.other * 2)};
}

void Refinement::descend(int passes) {
  // How far any unknown may move in one pass. It shrinks when critical paths change on the way.
  double reach = 8;
  for (int pass = 0; pass < passes && reach > 0.02; ++pass) {
    Point point;
    double distance = 2 * reach;
    for (double damping = 0.02; distance > reach; damping *= 3) {
      point = improved(state_.problem, state_.point, damping);
      distance = 0;
      for (std::size_t i = 0; i < point.size(); ++i)
        distance = std::max(distance, std::abs(point[i] - state_.point[i]));
    }
    State trial = simulated_at(point);
    const double gain = state_.misfit - trial.misfit;
    if (gain > 0) state_ = std::move(trial);
    if (gain >= 0 && gain < 0.01) return;
    reach = gain > 0 ? 1.5 * reach : distance / 3;
  }
}

bool Refinement::raise_until_felt(std::size_t unknown) {
  const auto is_felt = [&](const Equation& equation) {
    return std::ranges::any_of(equation.shares, [&](const Share& share) {
      return share.unknown == unknown && share.share > 0.1;
    });
  };
  for (int attempt = 0; attempt < 4; ++attempt) {
    Point point = state_.point;
    point[unknown] += std::log(4.0);
    state_ = simulated_at(point);
    if (std::ranges::any_of(state_.problem.equations, is_felt)) return true;
  }
  return false;
}

void Refinement::search() {
  std::vector<Observation> all = observations_;
  use(sample_of(all));
  weigh(first_guess);
  descend(4);
  weigh(usual_error);
  descend(6);
  weigh(residual_spread());
  descend(3);
  State best = state_;
  for (std::size_t unknown = 0; unknown < unknowns_.size(); ++unknown) {
    if (unknowns_[unknown].kind != ParameterKind::bottleneck || !raise_until_felt(unknown)) {
      state_ = best;
      continue;
    }
    descend(8);
    if (state_.misfit < best.misfit) best = state_;
    state_ = best;
  }
  use(std::move(all));
  for (int round = 0; round < 2; ++round) {
    weigh(residual_spread());
    descend(4);
  }
}

void Refinement::use(std::vector<Observation> observations) {
  observations_ = std::move(observations);
  state_.problem.equations.assign(observations_.size(), {});
  state_ = simulated_at(state_.point);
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
  std::vector<Observation> kept = observations_;
  std::erase_if(kept,
                [&](const Observation& observation) { return observation.run.nodes > nodes; });
  use(std::move(kept));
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
