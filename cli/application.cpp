#include <cmath>

#include <fmt/format.h>

#include "cli/input_options.hpp"
#include "cli/question.hpp"
#include "cli/subcommands.hpp"
#include "model/inventory.hpp"
#include "scenarios/described/starts.hpp"
#include "scenarios/table/sweep.hpp"
#include "support/files.hpp"
#include "support/outputs.hpp"
#include "support/require.hpp"
#include "support/text.hpp"
#include "support/wording.hpp"

namespace orrery::cli {
namespace {

using namespace scenarios;

struct ApplicationFlags {
  std::string kind;
  std::string file;
  std::vector<std::string> settings;
  bool force = false;
  std::string format;
};

std::vector<std::string_view> start_kinds() {
  std::vector<std::string_view> kinds;
  for (const Start& start : application_starts()) kinds.push_back(start.kind);
  return kinds;
}

void write_start(const ApplicationFlags& options) {
  const std::map<std::string, std::string> short_names{{"cg", "conjugate_gradient"},
                                                       {"md", "molecular_dynamics"},
                                                       {"3dfft", "fft"},
                                                       {"fft3d", "fft"}};
  const auto meant = short_names.find(bare_name(options.kind));
  const std::string& kind = meant == short_names.end() ? options.kind : meant->second;
  const Start& start = application_starts()[index_of_name("kind", kind, start_kinds())];
  if (options.file.empty()) return fmt::print("{}", start.text);
  Outputs({}, options.force).claim(options.file, {"an application file"});
  write_file(options.file, start.text);
}

/// Rounds to an integer where that is precise enough, so that counts are printed in full.
Cell amount(double value) {
  constexpr double largest_whole = 1e15;
  const bool is_whole = value >= 1000 || value == std::round(value);
  return is_whole && value < largest_whole ? Cell(std::lround(value)) : Cell(value);
}

Table table_of(const Run& run) {
  Table table{.columns = {"phase", "kind", "visits", "work", "messages", "message_bytes",
                          "memory_bytes", "all_messages", "all_message_bytes"}};
  const auto ranks = static_cast<double>(run.ranks());
  std::vector<model::PhaseInventory> phases = model::inventory_of(run);
  model::PhaseInventory total{"(total)"};
  for (const model::PhaseInventory& phase : phases) {
    total.messages += phase.messages;
    total.message_bytes += phase.message_bytes;
  }
  phases.push_back(total);
  const auto unless_zero = [](double value) { return value == 0 ? Cell() : amount(value); };
  for (const model::PhaseInventory& phase : phases) {
    table.rows.push_back({phase.name, phase.kind, unless_zero(phase.visits),
                          unless_zero(phase.units / ranks), amount(phase.messages / ranks),
                          amount(phase.message_bytes / ranks), unless_zero(phase.memory_bytes),
                          amount(phase.messages), amount(phase.message_bytes)});
  }
  return table;
}

void show(const ApplicationFlags& options) {
  questions::use_application_files({options.file});
  refuse_repeated(options.settings);
  const RunTable asked = expanded({{.axes = {}, .line = 1}}, options.settings, "--set");
  std::vector<Table> tables;
  for (const Row& row : asked.rows) {
    const Run& run = row.run;
    require(run.is_described(), "{} is not what {} describes; leave workload out",
            name_of(run.workload), options.file);
    require(!run.is_timings_alone(), "{} has no phases to show; add a [[phase]] block",
            options.file);
    tables.push_back(table_of(run));
    if (options.format != "table") continue;
    fmt::print(
        "{}\n{} in a grid of {}, over {}. Amounts are the mean of one rank, and the all_ columns "
        "add up all ranks.\n\n{}\n",
        describe(run), counted(run.ranks(), "rank"),
        sides_text(run.workload->phases(run)->grid().sides), counted(run.steps, "step"),
        formatted(tables.back(), "table"));
  }
  if (options.format != "table") print(nested(echo(asked), tables), options.format);
}

}  // namespace

void add_application(Command orrery) {
  const Command command = orrery.subcommand(
      "application", "Write and check an application file, which describes your own program");
  const auto options = std::make_shared<ApplicationFlags>();

  const Command start =
      command.subcommand("new", "Write a commented application file to start from");
  start.option("kind", options->kind, fmt::to_string(fmt::join(start_kinds(), ", "))).required();
  start.option("--out FILE", options->file, "The file to write (default: standard output)");
  start.force_flag(options->force);
  start.footer("Example: orrery application new stencil --out heat.toml");
  start.on_run([options] { write_start(*options); });

  const Command shown =
      command.subcommand("show", "Print each phase's work, messages, bytes and memory");
  shown.option("file", options->file, "An application file (TOML)").required();
  shown.option("--set KEY=VALUE", options->settings,
               "Set one of the file's sizes, or a column of the run such as nodes=64");
  add_format_option(shown, options->format);
  shown.footer("Example: orrery application show heat.toml --set nodes=64 --set ranks_per_node=8");
  shown.on_run([options] { show(*options); });
}

}  // namespace orrery::cli
