#pragma once

#include <map>
#include <memory>

#include "calibrate/fit/draws.hpp"
#include "calibrate/fit/residuals.hpp"

namespace orrery::calibrate {

/// Weighs an application file against the explanations that need only its timings.
class Trust {
 public:
  explicit Trust(const Model& model);
  ~Trust();

  /// The probability that the description is right. It is 1 for a built-in workload, which is its
  /// own description, and where too few node counts were measured to tell.
  double in_description_of(const scenarios::Run& run);

  /// The run with measured options. Timings say nothing about others, so only the description can
  /// say what they change.
  scenarios::Run as_measured(const scenarios::Run& run);

  /// Sets the trust, and what the timings alone foretell. The two times are the description's: for
  /// the run as it was asked, and for `as_measured(run)` on the platform that was measured.
  void add_to(Evidence& evidence, const scenarios::Run& run, double asked_seconds,
              double simulated_seconds, Draws& draws);

 private:
  struct Family;

  const Family& family(const scenarios::Run& run);

  const Model& model_;
  /// Built on first use.
  std::map<std::string, std::unique_ptr<Family>> families_;
};

}  // namespace orrery::calibrate
