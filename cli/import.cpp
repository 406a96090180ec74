#include "calibrate/import/import.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "cli/subcommands.hpp"
#include "cli/table.hpp"
#include "scenarios/names.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace orrery::cli {
namespace {

struct ImportFlags {
  std::vector<std::string> logs;
  std::vector<std::string> settings;
  calibrate::ImportOptions import;
  std::string out;
  bool force = false;
  std::string format;
};

/// Identifies a result, with the time rounded to the digits that a run table stores.
std::string key_of(const scenarios::Run& run, double seconds) {
  return fmt::format("{} {:.9g}", describe(run), seconds);
}

std::set<std::string> stored_results(const std::string& table) {
  std::set<std::string> keys;
  for (const scenarios::Row& row : scenarios::read_growing_table(table).rows)
    keys.insert(key_of(row.run, row.seconds.value_or(0)));
  return keys;
}

void run_import(const ImportFlags& typed) {
  ImportFlags options = typed;
  auto& columns = options.import.columns;
  std::erase_if(columns, [](const auto& column) { return column.second.empty(); });
  for (const std::string& setting : options.settings) {
    const auto [key, value] = split_setting(setting);
    const auto [first, is_new] = columns.emplace(normalized_name(key), value);
    if (!is_new)
      throw InputError(
          fmt::format("{} is set twice, to {} and {}; keep one", key, first->second, value));
  }
  Outputs(options.logs, options.force).claim(options.out, scenarios::growing_table);
  std::vector<scenarios::Measurement> measurements;
  std::set<std::string> known = stored_results(options.out);
  Table table{{"log", "workload", "rows"}};
  for (const std::string& log : options.logs) {
    const calibrate::Imported imported =
        calibrate::import_log(read_file(log, calibrate::max_log_bytes), log, options.import);
    for (const std::string& warning : imported.warnings) warn(warning);
    if (imported.measurements.empty()) warn(log + ": nothing to import");
    const auto is_known = [&](const scenarios::Measurement& each) {
      return known.contains(key_of(each.run, each.seconds));
    };
    if (!imported.measurements.empty() && std::ranges::all_of(imported.measurements, is_known)) {
      warn(
          fmt::format("{}: all its results have been imported before, and now count as "
                      "repetitions; if that is not meant, remove the new rows from {}",
                      log, options.out));
    }
    std::map<std::string, long> rows;
    for (const scenarios::Measurement& measurement : imported.measurements) {
      ++rows[std::string(scenarios::name_of(measurement.run.workload))];
      measurements.push_back(measurement);
      known.insert(key_of(measurement.run, measurement.seconds));
    }
    for (const auto& [workload, count] : rows) table.rows.push_back({log, workload, count});
  }
  if (measurements.empty()) {
    throw InputError(
        "no complete result was found; give the output of Task Bench, OSU, IMB or "
        "nccl-tests, the kernel_stats.csv of rocprofv3, or the kernel summary of nsys stats");
  }
  if (options.force) scenarios::clear_unless_table(options.out);
  scenarios::append_measurements(options.out, measurements);
  print(table, options.format);
}

}  // namespace

void add_import(Command orrery) {
  const Command command =
      orrery.subcommand("import", "Add the results in benchmark logs and profiles to a run table");
  auto& options = command.runs<ImportFlags>(run_import);
  command
      .option("logs FILE", options.logs,
              "Output of Task Bench, OSU, IMB, nccl-tests, rccl-tests, rocprofv3 or nsys stats")
      .required();
  command.option("--out FILE", options.out, "The run table to append to").required();
  const auto column = [&](const std::string& name, const char* shown, const char* help) {
    std::string flag = "--" + name;
    std::ranges::replace(flag, '_', '-');
    command.option(flag + ' ' + shown, options.import.columns[name], help);
  };
  column("nodes", "N",
         "The number of nodes that the run used; 1 if a benchmark's two ranks shared a node");
  column("ranks_per_node", "N", "The number of MPI ranks on each node");
  column("workers_per_node", "N", "For Task Bench: how many cores or GPUs of each node ran tasks");
  column("runtime", "NAME", "For Task Bench: the runtime, which is mpi, starpu or mpp");
  column("variant", "NAME",
         "For Task Bench: the runtime's variant, such as bulk_synchronous or explicit");
  column("library", "NAME",
         "For collectives: the library, which is openmpi (up to version 4), openmpi5, mpich (also "
         "for Cray's and Intel's MPI), nccl or rccl");
  column("workload", "NAME", "For nccl-tests: the collective, if the log does not name it");
  column("device", "NAME", "cpu or gpu");
  column("api", "NAME", "hip or openmp");
  column("bodies", "N", "For profiles: the number of bodies in the whole N-body");
  column("targets", "N", "For profiles: the number of bodies that this GPU computed forces on");
  column("machine", "LABEL", "A name for the machine that the logs are from");
  column("program", "LABEL",
         "A name for the program that was timed; each program's kernels are fitted separately");
  command.option(
      "--kernel-name TEXT", options.import.kernel_name,
      "For profiles: part of the force kernel's name (default: the kernel that took longest)");
  command.option("--set KEY=VALUE", options.settings, "Set any other column of the run table");
  command.force_flag(options.force);
  add_format_option(command, options.format);
  command.footer(
      "Examples:\n  orrery import osu_latency.out osu_bw.out --nodes 2 --out runs.csv\n"
      "  orrery import stencil.log --nodes 16 --workers-per-node 32 --out runs.csv");
}

}  // namespace orrery::cli
