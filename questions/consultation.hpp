#pragma once

#include "questions/advise.hpp"

// Of the many runs that `advise` ranks, few are printed, and so most need not be simulated in full.

namespace orrery::questions {

/// Advice with all that it points to. It can be moved, but a copy would point to the original.
struct Consultation {
  /// The alternatives that were asked about, with the runs that were added.
  std::vector<Question> alternatives{};
  std::vector<std::vector<Prediction>> predictions{};
  /// For each distinct problem_of the runs: its candidates, and the advice on them.
  std::vector<scenarios::Run> problems{};
  std::vector<std::vector<Candidate>> candidates{};
  std::vector<std::vector<Advice>> advice{};

  /// The position of the alternative that was chosen; 0 if none was.
  std::size_t alternative_of(const Advice& given) const;
};

/// The chosen runs, and those that they are set against, are simulated in full and in the same way.
Consultation consult(Posterior& posterior, std::vector<Question> alternatives,
                     const Constraints& constraints);

}  // namespace orrery::questions
