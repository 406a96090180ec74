#include "calibrate/campaign/installation.hpp"

#include <unistd.h>

#include <fmt/format.h>

#include "calibrate/campaign/allocation.hpp"
#include "scenarios/result.hpp"
#include "support/error.hpp"
#include "support/installed.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace orrery::calibrate {
namespace {

namespace fs = std::filesystem;

struct Program {
  const char* name;
  const char* packages;
};

Program program_of(const scenarios::Run& run) {
  if (run.variant == scenarios::Variant::llvm) return {"orrery-llvm", "clang-19 and libomp-19-dev"};
  if (run.runtime == scenarios::Runtime::starpu) return {"orrery-starpu", "libstarpu-dev"};
  return {run.runtime == scenarios::Runtime::mpp ? "orrery-proxy" : "orrery-mpi", "libopenmpi-dev"};
}

/// A container may take long to start.
constexpr double question_seconds = 60;

std::vector<std::pair<std::string, std::string>> settings_in(const std::string& output) {
  std::vector<std::pair<std::string, std::string>> settings;
  for (const std::string& line : split(output, '\n')) {
    if (line.find('=') != std::string::npos) settings.push_back(split_setting(line));
  }
  return settings;
}

std::string failure_of(const ProcessResult& result) {
  scenarios::ResultReader reader;
  reader.read(result.output);
  if (reader.failure()) return reader.failure()->message;
  if (result.timed_out) return "it gave no answer in time";
  return fmt::format("exit code {}: {:.1000}", result.exit_code, trimmed(result.errors));
}

}  // namespace

Installation::Installation(const fs::path& folder, Words prefix, Words to_compute_node)
    : folder_(folder.empty() ? installed_path(ORRERY_PROGRAM_DIR) : fs::absolute(folder)),
      prefix_(std::move(prefix)),
      to_compute_node_(std::move(to_compute_node)) {}

ProcessResult Installation::run_behind_prefix(const Words& command, double timeout_seconds,
                                              Words before) const {
  append(before, prefix_);
  append(before, command);
  return run_process({.arguments = before, .timeout_seconds = timeout_seconds});
}

const Installation::Facts& Installation::facts() const {
  if (facts_) return *facts_;
  facts_ = described({});
  if (facts_->gpus == 0 && !to_compute_node_.empty()) {
    if (Facts there = described(to_compute_node_); there.failure.empty()) facts_ = std::move(there);
  }
  return *facts_;
}

Installation::Facts Installation::described(const Words& before) const {
  Facts facts;
  const ProcessResult answer =
      run_behind_prefix({folder_ / "orrery-mpi", "--describe"}, question_seconds, before);
  if (answer.exit_code != 0) facts.failure = failure_of(answer);
  for (const auto& [key, value] : settings_in(answer.output)) {
    if (key == "mpi_library") facts.mpi_library = value;
    if (key == "mpiexec") facts.mpiexec = value;
    if (key == "gpu_backend") facts.gpu_backend = value;
    if (key == "openmp_target") facts.openmp_target = value;
    if (key == "gpus") facts.gpus = static_cast<long>(to_number(value).value_or(0));
    if (key == "gpu_name") facts.gpu_name = value;
    if (key == "gpu_library") facts.gpu_library = value;
    if (key == "no_peer_access") facts.pairs_without_peer_access.push_back(value);
  }
  return facts;
}

Installation::StarpuFacts Installation::starpu_facts() const {
  StarpuFacts facts;
  const ProcessResult answer =
      run_behind_prefix({folder_ / "orrery-starpu", "--describe"}, question_seconds);
  for (const auto& [key, value] : settings_in(answer.output)) {
    if (key == "starpu_library") facts.library = value;
    if (key == "starpu_gpu_workers") facts.has_gpu_workers = value == "true";
  }
  return facts;
}

std::string Installation::tuned_gpu_shapes() const {
  if (facts().gpus == 0) throw InputError("--tune needs a GPU on this node; leave it out");
  const ProcessResult tuned =
      run_behind_prefix({folder_ / "orrery-mpi", "--tune"}, 600, to_compute_node_);
  if (tuned.exit_code != 0) throw std::runtime_error("tuning failed: " + failure_of(tuned));
  return std::string(trimmed(tuned.output));
}

const std::map<std::string, fs::path>& Installation::programs() const {
  if (programs_) return *programs_;
  Words command{"sh", "-c", R"(for name; do command -v "$name" || :; done)", "sh", llvm_proxy_name};
  for (const char* name : {"orrery-mpi", "orrery-starpu", "orrery-proxy", "orrery-llvm"}) {
    command.push_back(folder_ / name);
  }
  const ProcessResult listed = run_behind_prefix(command, question_seconds);
  if (listed.exit_code != 0) {
    throw InputError(fmt::format(
        "nothing starts behind the prefix '{}' ({}); correct it so that it runs the words after it",
        shell_words(prefix_), failure_of(listed)));
  }
  programs_.emplace();
  for (const fs::path found : split(listed.output, '\n')) (*programs_)[found.filename()] = found;
  return *programs_;
}

bool Installation::has_program_for(const scenarios::Run& run) const {
  return programs().contains(program_of(run).name);
}

fs::path Installation::program_for(const scenarios::Run& run) const {
  const auto [name, packages] = program_of(run);
  if (!has_program_for(run)) {
    throw InputError(fmt::format(
        "{} is not in {}{}; install {} and build Orrery again", name, folder_.string(),
        prefix_.empty() ? "" : " behind the prefix (bind that folder, or name one with --programs)",
        packages));
  }
  return folder_ / name;
}

std::optional<fs::path> Installation::llvm_proxy() const {
  const auto found = programs().find(llvm_proxy_name);
  return found == programs().end() ? std::nullopt : std::optional(found->second);
}

std::optional<fs::path> find_in_path(const std::string& name) {
  for (const std::string& folder : split(environment_text("PATH"), ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (::access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

}  // namespace orrery::calibrate
