#pragma once

#include <limits>
#include <vector>

// The numerical part of fitting. Unknowns are logarithms of costs, so that a time grows with each.

namespace orrery::calibrate {

/// What was believed of an unknown before any data.
struct Prior {
  double mean = 0;
  double sd = 1;
  /// The bounds that the hardware or the user's description sets.
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
};

/// The derivative of a run's log time by one unknown. It equals that unknown's share of the time.
struct Derivative {
  std::size_t unknown;
  double share;
};

/// One run, simulated at some values of the unknowns.
struct Equation {
  /// log(simulated / measured).
  double log_error = 0;
  std::vector<Derivative> jacobian_row;
  double sd = 1;
  /// Less than 1 where runs have correlated errors.
  double weight = 1;
};

struct Problem {
  std::vector<Prior> priors;
  /// Which unknowns are fixed.
  std::vector<bool> held;
  std::vector<Equation> equations;
};

/// The robust misfit of the equations and the priors, at the point where the runs were simulated.
double misfit_at(const Problem& problem, const std::vector<double>& point);

/// The optimum if every run kept its critical path. Since paths do change, no unknown moves further
/// from `point` than `trust_radius`.
std::vector<double> improved(const Problem& problem, const std::vector<double>& point,
                             double trust_radius);

/// The covariance of all unknowns, row-major. Fixed ones count as exact unless `with_held`.
std::vector<double> covariance_at(const Problem& problem, bool with_held);

}  // namespace orrery::calibrate
