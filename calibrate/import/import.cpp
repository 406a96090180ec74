#include "calibrate/import/import.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include "calibrate/import/log.hpp"
#include "scenarios/applications/collectives.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/probes.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/table/columns.hpp"
#include "support/error.hpp"
#include "support/require.hpp"
#include "support/wording.hpp"

namespace orrery::calibrate {
namespace {

using scenarios::Run;

bool is_layout(const std::string& column) {
  return column == "nodes" || column == "ranks_per_node" || column == "workers_per_node";
}

/// Completes one log's results with the options, and warns of what it had to assume.
class RunBuilder {
 public:
  RunBuilder(Log& log, const Columns& options) : log_(log), options_(options) {
    for (const auto& [column, value] : options) scenarios::set_column(asked_, column, value);
    for (const Sample& sample : log.samples()) {
      if (sample.columns.contains("width")) widths_.insert(sample.columns.at("width"));
      most_ranks_ = std::max(most_ranks_, sample.ranks);
    }
  }

  /// Nothing for a run that Orrery cannot describe.
  std::optional<Run> run_of(const Sample& sample) {
    Run run;
    try {
      for (const auto& [column, value] : sample.columns) scenarios::set_column(run, column, value);
    } catch (const InputError& error) {
      log_.skip(sample.line, error.what());
      return std::nullopt;
    }
    if (sample.counts_whole_vector && !sample.columns.contains("workload") &&
        !scenarios::collective_of(asked_)) {
      log_.skip(sample.line, "the log does not say which collective it timed; give --workload");
      return std::nullopt;
    }
    std::string obstacle;
    at_line(log_.file_name(), sample.line, [&] {
      apply_options(run, sample);
      if (run.workload == scenarios::applications::taskgraph()) {
        complete_graph(run, sample);
      } else if (run.workload == scenarios::applications::force_kernel()) {
        complete_kernel(run, sample);
      } else {
        complete_buffers(run, sample);
        obstacle = run.scales() ? complete_collective(run, sample) : complete_pairs(run, sample);
      }
      if (obstacle.empty()) run = scenarios::completed(run);
    });
    if (obstacle.empty()) return run;
    log_.skip(sample.line, obstacle);
    return std::nullopt;
  }

 private:
  bool given(const char* column) const { return options_.contains(column); }

  /// One command may import logs of several kinds, so each option goes only where it has a meaning.
  void apply_options(Run& run, const Sample& sample) const {
    // The table's order puts a column before those that depend on it.
    for (const std::string_view name : scenarios::run_columns()) {
      const auto option = options_.find(std::string(name));
      if (option == options_.end() || !scenarios::applies(run, name)) continue;
      const auto& [column, value] = *option;
      if (run.is_probe() && (is_layout(column) || column == "runtime")) continue;
      const Run said = run;
      scenarios::set_column(run, column, value);
      // Older logs of rccl-tests look like those of nccl-tests.
      const auto library = [](const Run& of) {
        return family_of(of[scenarios::arguments::library]);
      };
      const bool agrees = column == "library" ? library(run) == library(said) : run == said;
      if (!agrees && sample.columns.contains(column)) {
        throw InputError(fmt::format("the log says that {} is {}, not {}; leave that option out",
                                     column, sample.columns.at(column), value));
      }
    }
  }

  void complete_graph(Run& run, const Sample& sample) {
    if (!given("nodes") && !sample.columns.contains("nodes")) {
      throw InputError("a Task Bench log does not say how many nodes ran it; give --nodes");
    }
    if (!given("runtime") && !sample.columns.contains("runtime")) {
      log_.remark(sample.line, "assumed that the runtime is mpi; if not, give --runtime");
    }
    const bool under_mpi = run.runtime == scenarios::Runtime::mpi;
    if (!given("workers_per_node")) {
      const bool a_rank_a_core = under_mpi && given("ranks_per_node");
      if (run.on_gpu() || (!a_rank_a_core && (widths_.size() > 1 ||
                                              run[scenarios::arguments::width] % run.nodes != 0))) {
        throw InputError(
            "the log does not say how many cores or GPUs of a node ran tasks; give "
            "--workers-per-node");
      }
      scenarios::set_column(
          run, "workers_per_node",
          std::to_string(a_rank_a_core ? run.ranks_per_node
                                       : run[scenarios::arguments::width] / run.nodes));
      log_.remark(sample.line, fmt::format("assumed {} cores a node, one for each {}; if not, give "
                                           "--workers-per-node",
                                           run.workers_per_node, a_rank_a_core ? "rank" : "point"));
    }
    if (under_mpi && !given("ranks_per_node") && run.workers_per_node > 1) {
      run.ranks_per_node = run.workers_per_node;
      log_.remark(sample.line, "assumed one rank a worker; if not, give --ranks-per-node");
    }
  }

  void complete_kernel(Run& run, const Sample& sample) {
    if (!given("bodies")) {
      throw InputError(
          "a profile does not say what the kernel worked on; give --bodies, and "
          "--targets if this GPU computed only some of them");
    }
    if (!given("targets")) {
      log_.remark(sample.line, "assumed that one GPU computed all bodies; if not, give --targets");
    }
    if (!given("api")) {
      run.api = scenarios::Api::hip;
      log_.remark(sample.line, "assumed that the kernel is written in HIP; if not, give --api");
    }
  }

  void complete_buffers(Run& run, const Sample& sample) {
    if (sample.may_be_on_gpus && !given("device")) {
      log_.remark(sample.line,
                  "the benchmark was built for GPUs and does not say where its buffers were; "
                  "assumed on the host; if not, give --device gpu");
    }
    // These benchmarks pass GPU memory straight to MPI. For NCCL that is implied.
    const bool is_mpi_collective =
        run.scales() && !runs_as_kernels(run[scenarios::arguments::library]);
    if (run.on_gpu() && !given("transfer") && (is_mpi_collective || sample.may_be_on_gpus))
      run.transfer = scenarios::Transfer::direct;
  }

  /// This and complete_collective return why the run cannot be described, or an empty string.
  std::string complete_pairs(Run& run, const Sample& sample) {
    const bool is_one_pair = run.workload != scenarios::applications::message_rate();
    if (is_one_pair && sample.ranks > 2) return "several pairs of ranks ran it at once";
    if (!given("nodes")) {
      log_.remark(sample.line,
                  is_one_pair
                      ? "assumed that the two ranks were on two nodes; if not, give --nodes 1"
                      : "assumed that the pairs were on two nodes; if not, give --nodes");
    }
    const long ranks = is_one_pair ? 2 : sample.ranks;
    run.nodes = given("nodes") ? std::min(asked_.nodes, ranks) : 2;
    run.ranks_per_node = run.workers_per_node = ranks / run.nodes;
    return ranks % run.nodes == 0 ? "" : uneven;
  }

  std::string complete_collective(Run& run, const Sample& sample) {
    if (!given("library") && !sample.columns.contains("library"))
      log_.remark(sample.line, "assumed that the library is openmpi; if not, give --library");
    // The other libraries choose alike for both of MPI's reduce-scatters.
    if (family_of(run[scenarios::arguments::library]) != scenarios::Library::openmpi)
      run.set(scenarios::arguments::mpi_call, scenarios::MpiCall::automatic);
    if (sample.ranks > 0) {
      // One job runs the benchmark on more and more of its ranks.
      if (!given("nodes") && !given("ranks_per_node"))
        return "the log does not say where the collective's ranks were; give --ranks-per-node";
      const long on_node =
          given("ranks_per_node") ? asked_.ranks_per_node : (most_ranks_ - 1) / asked_.nodes + 1;
      log_.remark(
          sample.line,
          fmt::format("assumed that ranks filled one node after another, {} on each", on_node));
      run.ranks_per_node = std::min(on_node, sample.ranks);
      run.nodes = sample.ranks / run.ranks_per_node;
      if (run.ranks() != sample.ranks) return uneven;
    } else if (!sample.columns.contains("nodes")) {
      if (!given("nodes") || !given("ranks_per_node"))
        return "the log does not say what the collective ran on; give --nodes and --ranks-per-node";
      run.nodes = asked_.nodes;
      run.ranks_per_node = asked_.ranks_per_node;
    } else {
      place_listed_ranks(run);
    }
    if (sample.counts_one_share)
      scenarios::set_column(
          run, "bytes",
          fmt::format("{:.0f}", static_cast<double>(run[scenarios::arguments::bytes]) *
                                    static_cast<double>(run.ranks())));
    run.workers_per_node = run.ranks_per_node;
    if (sample.counts_whole_vector) {
      run.set(scenarios::arguments::bytes,
              run[scenarios::arguments::bytes] /
                  vector_size(scenarios::collective_of(run).value(), 1, run.ranks()));
    }
    return "";
  }

  /// Containers may share a host's name, so the options say where the ranks that a log lists were.
  void place_listed_ranks(Run& run) const {
    const long ranks = run.ranks();
    const long nodes = given("nodes")            ? asked_.nodes
                       : given("ranks_per_node") ? ranks / asked_.ranks_per_node
                                                 : run.nodes;
    const long on_node = given("ranks_per_node") ? asked_.ranks_per_node : ranks / nodes;
    require(nodes * on_node == ranks && nodes % run.nodes == 0,
            "the log lists {} on {}, which --nodes or --ranks-per-node contradicts; leave that "
            "option out",
            counted(ranks, "rank"), counted(run.nodes, "host"));
    run.nodes = nodes;
    run.ranks_per_node = on_node;
  }

  static constexpr const char* uneven = "its ranks do not divide evenly over the nodes";

  Log& log_;
  const Columns& options_;
  Run asked_;
  std::set<std::string> widths_;
  long most_ranks_ = 0;
};

}  // namespace

Imported import_log(std::string_view text, const std::string& file_name,
                    const ImportOptions& options) {
  if (text.starts_with("SQLite format 3")) {
    throw InputError(file_name, 1,
                     "this is an SQLite database, as rocprofv3 writes from ROCm 7 on; profile with "
                     "--output-format csv, and import the kernel_stats.csv");
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw InputError(file_name, 1, "this is UTF-16 text; save it as UTF-8");
  Log log(text, file_name);
  read_task_bench(log);
  read_message_benchmarks(log);
  read_nccl_tests(log);
  add_force_kernel(log, read_rocprof_statistics(log), options.kernel_name);
  add_force_kernel(log, read_nsys_statistics(log), options.kernel_name);
  std::ranges::sort(log.samples(), {}, &Sample::line);

  Imported imported;
  RunBuilder builder(log, options.columns);
  const std::string source = std::filesystem::path(file_name).filename().string();
  for (const Sample& sample : log.samples()) {
    if (const std::optional<Run> run = builder.run_of(sample)) {
      imported.measurements.push_back(
          {*run, sample.seconds, {{"source", fmt::format("{}:{}", source, sample.line)}}});
    }
  }
  imported.warnings = log.warnings();
  return imported;
}

}  // namespace orrery::calibrate
