#include "calibrate/campaign/installation.hpp"

#include <unistd.h>

#include <fmt/format.h>

#include "calibrate/campaign/allocation.hpp"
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

}  // namespace

Installation::Installation(const fs::path& folder)
    : folder_(folder.empty() ? installed_path(ORRERY_PROGRAM_DIR) : fs::absolute(folder)) {}

const Installation::Facts& Installation::facts() const {
  if (facts_) return *facts_;
  Facts& facts = *(facts_ = Facts{});
  const ProcessResult described = run_process(
      {.arguments = {(folder_ / "orrery-mpi").string(), "--describe"}, .timeout_seconds = 60});
  for (const std::string& line : split(described.output, '\n')) {
    if (line.find('=') == std::string::npos) continue;
    const auto [key, value] = split_setting(line);
    if (key == "mpi_library") facts.mpi_library = value;
    if (key == "mpiexec") facts.mpiexec = value;
    if (key == "gpu_name") facts.gpu_name = value;
    if (key == "gpus") facts.gpus = static_cast<long>(to_number(value).value_or(0));
  }
  return facts;
}

std::string Installation::tuned_gpu_shapes() const {
  if (facts().gpus == 0) throw InputError("--tune needs a GPU on this node; leave it out");
  const ProcessResult tuned = run_process(
      {.arguments = {(folder_ / "orrery-mpi").string(), "--tune"}, .timeout_seconds = 600});
  if (tuned.exit_code != 0)
    throw std::runtime_error("tuning failed: " + tuned.output + tuned.errors);
  return std::string(trimmed(tuned.output));
}

bool Installation::has_program_for(const scenarios::Run& run) const {
  return fs::exists(folder_ / program_of(run).name);
}

fs::path Installation::program_for(const scenarios::Run& run) const {
  const auto [name, packages] = program_of(run);
  if (!has_program_for(run)) {
    throw InputError(fmt::format("{} is not in {}; install {} and build Orrery again", name,
                                 folder_.string(), packages));
  }
  return folder_ / name;
}

std::optional<fs::path> find_in_path(const std::string& name) {
  for (const std::string& folder : split(environment_text("PATH"), ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (::access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

}  // namespace orrery::calibrate
