#include "cli/selftest.hpp"

#include <cstdio>

#include <fmt/format.h>

#include "cli/campaign_options.hpp"
#include "cli/resource_options.hpp"
#include "cli/subcommands.hpp"
#include "cli/table.hpp"
#include "support/files.hpp"
#include "support/wording.hpp"

namespace orrery::cli {
namespace {

struct SelftestFlags {
  ResourceOptions resources;
  calibrate::LauncherOptions launcher;
  std::optional<double> timeout_seconds;
  std::string format;
};

std::string verdict_of(const calibrate::Finding& finding) {
  return std::string(calibrate::verdict_names[static_cast<std::size_t>(finding.verdict)]);
}

void run(const SelftestFlags& options) {
  const calibrate::Launcher launcher(options.launcher);
  Table table{.columns = {"verdict", "subject", "detail", "remedy"}};
  // People see each finding as it comes, since the next check may hang.
  const auto report = [&](const calibrate::Finding& finding) {
    table.rows.push_back({verdict_of(finding), finding.subject, finding.detail, finding.remedy});
    if (options.format != "table") return;
    fmt::print("{}", finding_text(finding));
    checked(std::fflush(stdout), "write the result");
  };
  report({"orrery", calibrate::Verdict::found, ORRERY_VERSION});
  const long failures = run_selftest(launcher, options.resources.resources(launcher),
                                     calibrate::Backends::all, options.timeout_seconds, report);
  if (options.format != "table") print(table, options.format);
  if (failures > 0) throw std::runtime_error(counted(failures, "check") + " failed");
  if (options.format == "table") fmt::print("No check failed.\n");
}

}  // namespace

std::string finding_text(const calibrate::Finding& finding) {
  std::string text =
      fmt::format("{:<8} {}: {}\n", verdict_of(finding), finding.subject, finding.detail);
  if (!finding.remedy.empty()) text += fmt::format("{:<8} remedy: {}\n", "", finding.remedy);
  return text;
}

void add_selftest(Command orrery) {
  const Command command = orrery.subcommand(
      "selftest",
      "Try every built backend on every GPU and across two nodes, and say how to fix what fails");
  auto& options = command.runs<SelftestFlags>(run);
  options.resources.add_to(command);
  add_launcher_options(command, options.launcher, options.timeout_seconds);
  add_format_option(command, options.format);
  command.footer(
      "Checks answers, balance, copies between GPUs and GPU-aware MPI, and exits with 1 if any\n"
      "check fails. A check is stopped after 2 minutes, unless --timeout says otherwise. Example:\n"
      "  orrery selftest --prefix 'apptainer exec --rocm image.sif'");
}

}  // namespace orrery::cli
