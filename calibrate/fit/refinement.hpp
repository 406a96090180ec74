#pragma once

#include <map>
#include <set>

#include "calibrate/fit/error_scale.hpp"
#include "calibrate/fit/least_squares.hpp"
#include "calibrate/fit/observations.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::calibrate {

/// Moves a model's costs until simulated runs match measured ones. Each pass simulates every run
/// once, and its critical path gives all derivatives.
class Refinement {
 public:
  /// `costs` has the structure; every cost starts at its default.
  Refinement(model::CostModel costs, model::Network& network,
             std::vector<Observation> observations);

  /// From the defaults, and from starts where each kind of bottleneck binds: one that does not has
  /// no derivative, and would never be found.
  void search();

  double misfit() const { return state_.misfit; }

  /// From where it stands.
  void descend(int passes);

  /// Changes collectives' algorithms where others explain the runs better, and descends again.
  void choose_algorithms();

  /// Starts again from where it stands, on another network. Returns the misfit that it reaches.
  double move_to(model::Network& network);

  /// Puts back to its default each cost that the data says little about.
  void hold_unidentified();

  /// Sets the costs, the covariance and the observations.
  void store_in(model::Model& model) const;

 private:
  using Point = std::vector<double>;

  /// A phase's measured time. Their equations follow those of the runs.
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

  /// A working set has a derivative only near the size at which it stops fitting, so this starts
  /// from each such size that lies among the runs.
  void search_for_knee(std::size_t unknown);

  void search_for_bottlenecks();
  bool raise_until_critical(std::size_t unknown);

  /// Runs that show no sign of a device's floor only press it down to where they would. That is its
  /// bound and not its value, so it is held at the median of what its prior allows below.
  void hold_if_only_bounded(std::size_t unknown);
  void weigh(ErrorScale scale);
  ErrorScale residual_scale() const;

  model::CostModel costs_;
  model::Network* network_;
  std::vector<Observation> observations_;
  std::vector<PhaseTiming> phase_timings_;
  /// With their defaults.
  std::vector<model::Parameter> unknowns_;
  std::map<std::string, std::size_t> positions_;
  /// The random effects follow the unknowns in a point: by group, and for each observation.
  std::map<std::string, std::size_t> effects_;
  std::vector<std::size_t> effect_of_;
  State state_;
  std::set<std::size_t> only_bounded_;
};

}  // namespace orrery::calibrate
