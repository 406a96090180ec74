#include <algorithm>
#include <array>
#include <memory>

#include <fmt/format.h>

#include "calibrate/campaign/launch.hpp"
#include "cli/campaign_options.hpp"
#include "cli/subcommands.hpp"
#include "cli/taskbench_report.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::cli {
namespace {

using scenarios::Run;

struct TaskBenchFlags {
  std::vector<std::string> settings;
  calibrate::LauncherOptions launcher;
  std::optional<double> timeout_seconds;
};

/// Task Bench's flags that describe a graph, and the columns that they set.
constexpr std::array<std::pair<std::string_view, std::string_view>, 12> graph_flags{{
    {"-steps", "steps"},
    {"-width", "width"},
    {"-type", "pattern"},
    {"-radix", "radix"},
    {"-period", "period"},
    {"-fraction", "fraction"},
    {"-kernel", "kernel"},
    {"-iter", "iterations"},
    {"-output", "output_bytes"},
    {"-scratch", "scratch_bytes"},
    {"-sample", "samples"},
    {"-imbalance", "imbalance"},
}};

[[noreturn]] void refuse_flag(const std::string& word) {
  std::vector<std::string_view> known{"-and", "-nodes", "-field", "-v", "-vv"};
  for (const auto& [flag, column] : graph_flags) known.push_back(flag);
  throw InputError(fmt::format("unknown flag '{}'; {}", word, suggestion(word, known)));
}

TaskBenchJob parse_flags(const std::vector<std::string>& words, const Run& layout) {
  TaskBenchJob job{{layout}};
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto flag =
        std::ranges::find(graph_flags, *word, [](auto& entry) { return entry.first; });
    const auto value = [&]() -> const std::string& {
      if (word + 1 == words.end()) throw InputError(*word + " needs a value after it");
      return *++word;
    };
    if (flag != graph_flags.end()) {
      scenarios::set_column(job.graphs.back(), flag->second, value());
    } else if (*word == "-and") {
      job.graphs.push_back(layout);
    } else if (*word == "-nodes") {
      job.nodes_for_estimate = scenarios::parse_count("-nodes", value(), 1, 1L << 20);
    } else if (*word == "-v" || *word == "-vv") {
      job.verbosity += std::ssize(*word) - 1;
    } else if (*word == "-field") {
      // A hint on buffers, which Task Bench's own MPI programs do not use either.
      scenarios::parse_count("-field", value(), 1, 1L << 40);
    } else if (*word != "-skip-graph-validation") {
      refuse_flag(*word);
    }
  }
  return job;
}

scenarios::Request request_for(const TaskBenchJob& job) {
  scenarios::Request request{calibrate::as_measured(completed(job.graphs.front()), "")};
  const Run first = request.run;
  for (const Run& typed : std::span(job.graphs).subspan(1)) {
    const Run graph = calibrate::as_measured(completed(typed), "");
    if (graph == first && request.companions.empty()) {
      request.run.set(scenarios::arguments::graphs, request.run[scenarios::arguments::graphs] +
                                                        graph[scenarios::arguments::graphs]);
    } else {
      request.companions.push_back(graph);
    }
  }
  if (!request.companions.empty() && first.runtime != scenarios::Runtime::mpi) {
    throw InputError("only runtime=mpi runs graphs of different shapes at once; make them alike");
  }
  return request;
}

void taskbench(const TaskBenchFlags& options, const std::vector<std::string>& words) {
  Run layout{.workload = scenarios::applications::taskgraph()};
  for (const std::string& setting : options.settings) {
    const auto [column, value] = split_setting(setting);
    scenarios::set_column(layout, normalized_name(column), value);
  }
  if (layout.workload != scenarios::applications::taskgraph() ||
      layout[scenarios::arguments::graphs] != 1) {
    throw InputError("--set says where the graphs run; describe them with flags, and -and between");
  }
  const TaskBenchJob job = parse_flags(words, layout);
  const scenarios::Result result = calibrate::launch_one(calibrate::Launcher(options.launcher),
                                                         request_for(job), options.timeout_seconds);
  print_taskbench_report(job, result);
}

}  // namespace

void add_taskbench(Command orrery) {
  const auto options = std::make_shared<TaskBenchFlags>();
  const Command command = orrery.subcommand(
      "taskbench", "Run a graph given by Task Bench's flags, and print its report");
  command.option("--set KEY=VALUE", options->settings,
                 "Where and how it runs, such as ranks_per_node=4, device=gpu or runtime=starpu");
  add_launcher_options(command, options->launcher, options->timeout_seconds);
  command.footer(
      "Task Bench's flags, with its defaults:\n"
      "  -steps 4  -width 4  -type trivial  -radix 3  -period 3  -fraction 0.25\n"
      "  -kernel empty  -iter 0  -output 16  -scratch 0  -sample 16  -imbalance 0\n"
      "  -and starts another graph; -nodes N estimates transfers; -v and -vv list dependencies\n"
      "Example:\n"
      "  orrery taskbench -steps 100 -width 8 -type stencil_1d --set ranks_per_node=2");
  command.on_run_with_words(
      [options](const std::vector<std::string>& words) { taskbench(*options, words); });
}

}  // namespace orrery::cli
