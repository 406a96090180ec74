#pragma once

#include <map>
#include <memory>
#include <optional>

#include "calibrate/fit/draws.hpp"
#include "calibrate/fit/residuals.hpp"

namespace orrery::calibrate {

/// Weighs an application file against the explanations that need only its timings.
class Trust {
 public:
  explicit Trust(const Model& model);
  ~Trust();

  /// Whether `add_to` has anything to add. It has not for a built-in workload, which is its own
  /// description, nor where too few node counts were measured to tell.
  bool may_doubt(const scenarios::Run& run);

  /// The run with measured options. Timings say nothing about others, so only the description can
  /// say what they change.
  scenarios::Run as_measured(const scenarios::Run& run);

  /// Sets the trust in the description's answer, and what the timings alone foretell. The two times
  /// are the description's: for the run as it was asked, and for `as_measured(run)` on the platform
  /// that was measured.
  void add_to(Evidence& evidence, const scenarios::Run& run, double asked_seconds,
              double simulated_seconds, Draws& draws);

 private:
  struct Family;

  const Family& family(const scenarios::Run& run);

  /// The measured run whose work `run` divides further than any did, if there is one to compare.
  const Observation* finest_before(const scenarios::Run& run);

  const Model& model_;
  std::optional<bool> platform_grows_;
  /// Built on first use.
  std::map<std::string, std::unique_ptr<Family>> families_;
};

}  // namespace orrery::calibrate
