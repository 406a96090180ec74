#include "calibrate/campaign/sbatch.hpp"

#include <cmath>
#include <filesystem>

#include <fmt/format.h>

#include "calibrate/campaign/launcher.hpp"

namespace orrery::calibrate {

std::string sbatch_script(const BatchJob& job) {
  // The expected duration is rough, and unused time costs nothing.
  const double minutes = std::ceil(10 + 3 * job.expected_seconds / 60);
  const std::string gpus =
      job.gpus_per_node > 0 ? fmt::format("#SBATCH --gres=gpu:{}\n", job.gpus_per_node) : "";
  return fmt::format(
      "#!/bin/sh\n"
      "#SBATCH --job-name=orrery\n"
      "#SBATCH --nodes={}\n"
      "#SBATCH --exclusive\n"
      "{}"
      "#SBATCH --time={:.0f}\n"
      "#SBATCH --requeue\n"
      "# Add your partition and account above, and load your modules here.\n"
      "# A job that is pre-empted or runs out of time continues where it stopped.\n"
      "cd {} || exit\n"
      "exec {}\n",
      job.nodes, gpus, minutes, shell_words({std::filesystem::current_path().string()}),
      shell_words(job.command));
}

}  // namespace orrery::calibrate
