#include "calibrate/campaign/selftest.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calibrate/campaign/balance.hpp"
#include "calibrate/campaign/launch.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "support/text.hpp"
#include "support/wording.hpp"

namespace orrery::calibrate {
namespace {

using scenarios::Run;

/// A check takes a second or two, but StarPU first measures the buses of CUDA devices.
constexpr double check_timeout_seconds = 120;

/// How far a GPU's number of tasks may be from the mean, as a share of it.
constexpr double most_deviation = 1.0 / 3;

constexpr const char* balance_remedy =
    "see with rocm-smi or nvidia-smi whether another job uses those GPUs or they run slowly; under "
    "StarPU use release 1.4.10 or later, and give each GPU's worker a core";
constexpr const char* visibility_remedy =
    "start a container with --rocm or --nv; ask Slurm with --gres; check that you may open "
    "/dev/kfd (the render group) and that ROCR_VISIBLE_DEVICES hides nothing; or pass --gpus 0";

std::vector<Finding> versions(const Launcher& launcher, const Resources& resources) {
  const Installation& installation = launcher.installation();
  const Installation::Facts& facts = installation.facts();
  std::vector<Finding> found;
  const auto add = [&](const char* subject, const std::string& detail) {
    if (!detail.empty()) found.push_back({subject, Verdict::found, detail});
  };
  add("allocation", fmt::format("{} of {} and {}, from {}", counted(resources.nodes, "node"),
                                counted(resources.cores, "core"), counted(resources.gpus, "GPU"),
                                launcher.allocation().source));
  add("launcher", launcher.name());
  add("prefix", shell_words(installation.prefix()));
  add("mpi", facts.mpi_library);
  add("gpu backend", facts.gpu_backend);
  if (facts.gpus > 0)
    add("gpus", fmt::format("{} x {}, {}", facts.gpus, facts.gpu_name, facts.gpu_library));
  add("openmp target", facts.openmp_target);
  add("starpu", resources.starpu.library);
  add("llvm plugin", installation.llvm_proxy().value_or("none").string());
  return found;
}

/// Reports GPUs that the programs cannot see, which would limit a calibration to the CPUs.
std::optional<Finding> hidden_gpus(const Installation::Facts& facts) {
  if (facts.gpus > 0) return std::nullopt;
  const bool built = facts.gpu_backend != "none";
  const char* remedy =
      built ? visibility_remedy : "build Orrery with -DORRERY_GPU=hip or nvidia, or pass --gpus 0";
  if (to_number(environment_text("SLURM_GPUS_ON_NODE")) > 0 ||
      !environment_text("SLURM_JOB_GPUS").empty()) {
    return Finding{"gpus", Verdict::failed, "Slurm gave this job GPUs, and the programs see none",
                   remedy};
  }
  const char* driver = facts.gpu_backend == "hip" ? "/dev/kfd" : "/dev/nvidiactl";
  if (!built || !std::filesystem::exists(driver)) return std::nullopt;
  return Finding{"gpus", Verdict::warning,
                 fmt::format("this node has {}, and the programs see no GPU", driver), remedy};
}

/// The findings that need no launch.
std::vector<Finding> inspect(const Installation::Facts& facts, const Resources& resources) {
  std::vector<Finding> findings;
  if (!facts.failure.empty()) {
    findings.push_back({"programs", Verdict::warning,
                        "orrery-mpi --describe fails on this node: " + facts.failure,
                        "load the modules that Orrery was built with, or name its container with "
                        "--prefix"});
  }
  if (const auto hidden = hidden_gpus(facts); hidden && !resources.gpus_were_given) {
    findings.push_back(*hidden);
  }
  if (resources.gpus > 1 && !facts.pairs_without_peer_access.empty()) {
    findings.push_back(
        {"peer access", Verdict::warning,
         fmt::format("copies pass through the host between these pairs of GPUs: {}",
                     fmt::join(facts.pairs_without_peer_access, ", ")),
         "if they have a link, ask for a large BAR in the firmware's settings, and for iommu=pt"});
  }
  if (resources.gpus > 0 && !resources.starpu.has_gpu_workers) {
    findings.push_back({"starpu on gpu", Verdict::skipped, "this StarPU has no GPU workers",
                        "configure Orrery with -DORRERY_STARPU_PREFIX=$(scripts/build-starpu hip), "
                        "or cuda"});
  }
  return findings;
}

/// Checks the stencil's load balance. The N-body's tasks here are too short to judge by.
void judge_balance(const Run& run, const scenarios::Result& result, Finding& finding) {
  const std::optional<Balance> balance = balance_of(run, result);
  if (!balance || !run.on_gpu() || run[scenarios::arguments::bodies] > 0 ||
      balance->tasks.size() == 1)
    return;
  const std::string shares = fmt::format("tasks on each GPU: {}", fmt::join(balance->tasks, ", "));
  const double mean = balance->evenness * std::ranges::max(balance->tasks);
  const auto is_fair = [&](long tasks) { return std::abs(tasks / mean - 1) <= most_deviation; };
  if (std::ranges::all_of(balance->tasks, is_fair)) {
    finding.detail += "; " + shares;
    return;
  }
  finding = {finding.subject, Verdict::failed,
             balance->idle_workers > 0 ? balance->idleness(run) : "uneven " + shares,
             balance_remedy};
}

Finding try_check(const Launcher& launcher, const Check& check, double timeout_seconds) {
  std::vector<scenarios::Request> requests;
  for (const Run& run : check.runs) requests.push_back({run});
  Finding finding{check.name, Verdict::ok, "right answers"};
  const LaunchOutcome outcome = launch(
      launcher, requests, timeout_seconds, [&](std::size_t index, const scenarios::Result& result) {
        if (index == 0 && check.runs[0].api == scenarios::Api::openmp) {
          finding.detail += " with " + result.libraries;
        }
        judge_balance(check.runs[index], result, finding);
        return true;
      });
  if (Interruption::happened()) throw std::runtime_error("interrupted");
  if (!outcome.failure) return finding;
  if (check.optional && outcome.failure->bad_input) {
    return {check.name, Verdict::skipped, outcome.failure->message};
  }
  return {check.name, Verdict::failed, outcome.failure->message, check.remedy};
}

}  // namespace

long run_selftest(const Launcher& launcher, const Resources& resources, Backends backends,
                  std::optional<double> timeout_seconds,
                  const std::function<void(const Finding&)>& report) {
  const std::vector<Check> checks = plan_selftest(resources, launcher.installation(), backends);
  for (const Check& check : checks) launcher.check(check.runs.front());
  long failures = 0;
  std::set<std::string> not_passed;
  const auto note = [&](const Finding& finding) {
    if (finding.verdict == Verdict::failed) ++failures;
    report(finding);
  };
  std::ranges::for_each(versions(launcher, resources), note);
  std::ranges::for_each(inspect(launcher.installation().facts(), resources), note);

  const Interruption interruption;
  for (const Check& check : checks) {
    const Finding finding =
        not_passed.contains(check.needs)
            ? Finding{check.name, Verdict::skipped,
                      fmt::format("'{}' must pass first", check.needs)}
            : try_check(launcher, check, timeout_seconds.value_or(check_timeout_seconds));
    if (finding.verdict != Verdict::ok) not_passed.insert(check.name);
    note(finding);
  }
  if (resources.nodes == 1) {
    note({"2 nodes", Verdict::skipped, "there is one node",
          "run this inside a job of two nodes, or name them with --hosts"});
  }
  return failures;
}

}  // namespace orrery::calibrate
