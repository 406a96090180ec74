#include "calibrate/fit/other_jobs.hpp"

#include "support/require.hpp"

namespace orrery::calibrate {

void check_estimable(const platforms::Platform& platform,
                     const std::vector<std::string>& settings) {
  require(settings.empty() || platforms::ClusterRoutes::of(platform),
          "only a platform of one plain <cluster> can have its scatter or traffic estimated; set "
          "them with `orrery platform set`");
}

void estimate_setting(const std::string& setting, long job_nodes, Refinement& refinement,
                      FitNetwork& current) {
  // The gain in log likelihood that a change needs: odds of about 20 to 1.
  constexpr double clear_gain = 3;
  const std::vector<const char*> values =
      setting == "scatter"
          ? std::vector{"1", "2", "4", "8", "16", "32"}
          : std::vector{"0", "0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7", "0.8", "0.9"};
  const platforms::Platform given = current.platform;
  double lowest = refinement.move_to(*current.network) - clear_gain;
  const Refinement start = refinement;
  for (const char* value : values) {
    FitNetwork trial(given.with(setting, value), job_nodes);
    Refinement moved = start;
    const double misfit = moved.move_to(*trial.network);
    if (misfit >= lowest) continue;
    lowest = misfit;
    refinement = std::move(moved);
    current = std::move(trial);
  }
}

}  // namespace orrery::calibrate
