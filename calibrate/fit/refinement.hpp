#pragma once

#include <map>
#include <set>

#include "calibrate/fit/error_scale.hpp"
#include "calibrate/fit/least_squares.hpp"
#include "calibrate/fit/observations.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::calibrate {

/// Adjusts a model's costs until simulated runs match measured ones. Each pass simulates every run
/// once, and the critical paths give the whole Jacobian.
class Refinement {
 public:
  /// `costs` supplies the structure, such as breakpoints. Every cost starts at its default.
  Refinement(model::CostModel costs, model::Network& network,
             std::vector<Observation> observations);

  /// Descends from the defaults, then again with each possible bottleneck raised onto a critical
  /// path. A bottleneck off every critical path has a zero derivative and would never be found.
  void search();

  double misfit() const { return state_.misfit; }

  /// Takes at most `passes` trust-region steps from the current point.
  void descend(int passes);

  /// Changes collectives' algorithms where others explain the runs better, and descends again.
  void choose_algorithms();

  /// Refits on another network, starting from the current point. Returns the resulting misfit.
  double move_to(model::Network& network);

  /// Resets to its default each cost that the data barely constrain.
  void hold_unidentified();

  /// Sets the costs, the covariance and the observations.
  void store_in(model::Model& model) const;

 private:
  using Point = std::vector<double>;

  /// A phase's measured time. The equations of phases come after those of whole runs.
  struct PhaseTiming {
    std::size_t observation;
    std::size_t phase;
    double seconds;
  };

  struct State {
    Point point;
    Problem problem;
    std::vector<double> throughput_shares;
    double misfit = 0;
  };

  model::CostModel costs_at(const Point& point) const;
  State simulated_at(Point point) const;
  void use(std::vector<Observation> observations);
  bool is_critical(std::size_t unknown) const;

  void search_for_bottlenecks();
  bool raise_until_critical(std::size_t unknown);

  /// Runs that never reach a device's floor give only an upper bound on it, not its value. Such a
  /// floor is fixed at the median of its prior below that bound.
  void hold_if_only_bounded(std::size_t unknown);
  /// The log of the factor by which a disturbance of its job slows an observation.
  double log_disturbance(std::size_t observation, const Point& point,
                         double throughput_share) const;
  void weigh(ErrorScale scale);
  ErrorScale residual_scale() const;

  model::CostModel costs_;
  model::Network* network_;
  std::vector<Observation> observations_;
  std::vector<PhaseTiming> phase_timings_;
  /// The parameters being fitted, at their default values.
  std::vector<model::Parameter> unknowns_;
  std::map<std::string, std::size_t> positions_;
  /// Each job has two entries in a Point, after the unknowns: the effect of the nodes that it was
  /// given, and its disturbance. These are the indices of the first, by job and by observation.
  std::map<std::string, std::size_t> effects_;
  std::vector<std::size_t> effect_of_;
  State state_;
  std::set<std::size_t> only_bounded_;
};

}  // namespace orrery::calibrate
