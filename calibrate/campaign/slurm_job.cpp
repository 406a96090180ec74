#include "calibrate/campaign/slurm_job.hpp"

#include <cmath>
#include <filesystem>
#include <regex>

#include <fmt/format.h>

#include "calibrate/campaign/shell.hpp"

namespace orrery::calibrate {

const FileKind sbatch_kind{"a Slurm script", [](std::string_view text) {
                             return text.starts_with("#!/bin/sh\n#SBATCH") && has_checksum(text);
                           }};

std::string sbatch_script(const BatchJob& job) {
  // The expected duration is rough, and unused time costs nothing.
  const double minutes = std::ceil(10 + 3 * job.expected_seconds / 60);
  const std::string gpus =
      job.gpus_per_node > 0 ? fmt::format("#SBATCH --gres=gpu:{}\n", job.gpus_per_node) : "";
  return sealed(fmt::format(
      "#!/bin/sh\n"
      "#SBATCH --job-name=orrery\n"
      "#SBATCH --nodes={}\n"
      "#SBATCH --exclusive\n"
      "{}"
      "#SBATCH --time={:.0f}\n"
      "#SBATCH --requeue\n"
      "# Add your partition and account above, and load your modules here.\n"
      "# A job that is pre-empted or runs out of time continues where it stopped.\n"
      "# {}\n"
      "cd {} || exit\n"
      "exec {}\n",
      job.nodes, gpus, minutes, blank_checksum,
      shell_words({std::filesystem::current_path().string()}), shell_words(job.command)));
}

Words salloc_words(long nodes, long gpus_per_node, const Words& srun_arguments) {
  const std::regex job_option(
      "--(account|clusters|comment|constraint|exclude|gpus|gpus-per-node|gres|job-name|licenses|"
      "mem|"
      "nodelist|partition|qos|reservation|time)(=.*)?|-[ACGJLMpqtwx](.+)?");
  Words passed_on;
  for (auto word = srun_arguments.begin(); word != srun_arguments.end(); ++word) {
    std::smatch parts;
    if (!std::regex_match(*word, parts, job_option)) continue;
    passed_on.push_back(*word);
    const bool has_value = parts[2].matched || parts[3].matched;
    if (!has_value && word + 1 != srun_arguments.end()) passed_on.push_back(*++word);
  }
  Words words{"salloc", "--quiet", "--exclusive", fmt::format("--nodes={}", nodes)};
  if (gpus_per_node > 0) words.push_back(fmt::format("--gres=gpu:{}", gpus_per_node));
  append(words, passed_on);
  return words;
}

}  // namespace orrery::calibrate
