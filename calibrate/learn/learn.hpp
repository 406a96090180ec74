#pragma once

#include <span>

#include "calibrate/learn/case.hpp"

namespace orrery::calibrate {

/// Means over a case's larger runs. docs/accuracy.md defines them.
struct CaseScore {
  double log_error = 0;
  double covered = 0;
  double interval = 0;
};

CaseScore score_of(const Case& scored, const Priors& priors);

/// The assumed values of all the priors that the cases depend on.
Priors assumed_priors(std::span<const Case> cases);

/// Moves the priors from their assumed values to those with which the cases are predicted best. The
/// cases of the source `left_out` are not used.
Priors learnt_priors(std::span<const Case> cases, const std::string& left_out = "");

}  // namespace orrery::calibrate
