#include "cli/report/request.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scenarios/applications/application.hpp"
#include "scenarios/table/columns.hpp"
#include "support/text.hpp"
#include "support/wording.hpp"

namespace orrery::cli::report {
namespace {

using questions::ScalingRow;

constexpr std::string_view request_mark = "Scaling table by Orrery, ";

std::string interval_text(const calibrate::Estimate& estimate) {
  return fmt::format("{} to {}", rounded(estimate.low), rounded(estimate.high));
}

/// The node count, and any other column that tells the rows apart.
std::vector<std::string> naming_columns(const std::vector<ScalingRow>& rows) {
  std::vector<std::string> columns;
  for (const std::string_view column : scenarios::run_columns()) {
    const auto differs = [&](const ScalingRow& row) {
      return column_text(row.run, column) != column_text(rows.front().run, column);
    };
    if (column == "nodes" ||
        (scenarios::is_numeric_column(column) && std::ranges::any_of(rows, differs)))
      columns.emplace_back(column);
  }
  return columns;
}

std::string against(const std::set<long>& references) {
  return fmt::format("Speed-up and efficiency are against {}.",
                     references.size() == 1 ? counted(*references.begin(), "node")
                                            : "the smallest measured run of each size");
}

std::string markdown_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("\\`*_[]<>|&~$").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '\n' || letter == '\r' ? ' ' : letter;
  }
  return escaped;
}

std::string latex_escaped(std::string_view text) {
  static const std::map<char, std::string_view> commands{
      {'\\', "textbackslash"}, {'~', "textasciitilde"}, {'^', "textasciicircum"},
      {'<', "textless"},       {'>', "textgreater"},    {'|', "textbar"}};
  std::string escaped;
  for (const char letter : text) {
    if (const auto command = commands.find(letter); command != commands.end()) {
      escaped += fmt::format("\\{}{{}}", command->second);
      continue;
    }
    if (std::string_view("#$%&_{}").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '\n' || letter == '\r' ? ' ' : letter;
  }
  return escaped;
}

/// The header and the rows, each with its cells escaped and joined.
std::vector<std::string> joined_lines(const Table& table, std::string (*escaped)(std::string_view),
                                      std::string_view separator) {
  std::vector<std::vector<Cell>> rows = table.rows;
  rows.emplace(rows.begin(), table.columns.begin(), table.columns.end());
  std::vector<std::string> lines;
  for (const std::vector<Cell>& row : rows) {
    std::vector<std::string> texts;
    for (const Cell& cell : row) texts.push_back(escaped(text_of(cell, 4)));
    lines.push_back(fmt::to_string(fmt::join(texts, separator)));
  }
  return lines;
}

std::string as_markdown(const Section& section) {
  std::vector<std::string> lines = joined_lines(section.table, markdown_escaped, " | ");
  const std::vector<std::string> rule(section.table.columns.size(), "---:");
  lines.insert(lines.begin() + 1, fmt::to_string(fmt::join(rule, " | ")));
  return fmt::format("\n**{}.** {}\n\n| {} |\n", markdown_escaped(section.title),
                     markdown_escaped(section.note), fmt::join(lines, " |\n| "));
}

std::string as_latex(const Section& section) {
  const std::vector<std::string> lines = joined_lines(section.table, latex_escaped, " & ");
  return fmt::format(
      "\n\\begin{{table}}[ht]\n\\centering\n\\caption{{{}. {}}}\n\\begin{{tabular}}{{{}}}\n"
      "\\hline\n{} \\\\\n\\hline\n{} \\\\\n\\hline\n\\end{{tabular}}\n\\end{{table}}\n",
      latex_escaped(section.title), latex_escaped(section.note),
      std::string(section.table.columns.size(), 'r'), lines.front(),
      fmt::join(std::span(lines).subspan(1), " \\\\\n"));
}

}  // namespace

void add_planned_runs_option(Command command, std::optional<long>& runs) {
  command.option("--planned-runs N", runs, "Also give the node-hours of this many runs")
      .within(1, 1e9);
}

std::vector<Section> request_sections(const std::vector<ScalingRow>& rows,
                                      const std::string& subject, std::optional<long> planned_runs,
                                      const std::string& remark) {
  const std::vector<std::string> naming = naming_columns(rows);
  const auto table_with = [&](const std::vector<std::string>& columns) {
    Table table{naming};
    table.columns.insert(table.columns.end(), columns.begin(), columns.end());
    return table;
  };
  const auto add = [&](Table& table, const ScalingRow& row, const std::vector<std::string>& texts) {
    std::vector<Cell>& cells = table.rows.emplace_back();
    for (const std::string& column : naming) {
      const std::string text = column_text(row.run, column);
      cells.emplace_back(TypedNumber{text, to_number(text).value_or(0)});
    }
    // They are rounded for people, and still aligned as numbers.
    for (const std::string& text : texts) cells.emplace_back(TypedNumber{text, 0});
  };
  Table measured = table_with({"time (s)", "speed-up", "efficiency", "node-hours"});
  Table predicted =
      table_with({"time (s)", "90% interval", "speed-up", "efficiency", "node-hours"});
  Table planned = table_with({"node-hours", "90% interval"});
  std::set<long> measured_references;
  std::set<long> predicted_references;
  for (const ScalingRow& row : rows) {
    std::vector<std::string> texts{rounded(row.scaling.speedup),
                                   fmt::format("{:.0f}%", 100 * row.scaling.efficiency),
                                   rounded(row.node_hours())};
    if (row.measured_seconds) {
      texts.insert(texts.begin(), rounded(*row.measured_seconds, 4));
    } else {
      const calibrate::Estimate& seconds = row.predicted_seconds.value();
      texts.insert(texts.begin(), {rounded(seconds.value), interval_text(seconds)});
    }
    add(row.measured_seconds ? measured : predicted, row, texts);
    (row.measured_seconds ? measured_references : predicted_references).insert(row.reference_nodes);
    if (!planned_runs || !row.predicted_seconds) continue;
    const calibrate::Estimate hours = row.planned_node_hours(*planned_runs);
    add(planned, row, {rounded(hours.value), interval_text(hours)});
  }
  const std::string lead = remark.empty() ? "" : remark + ' ';
  std::vector<Section> sections{
      {"Measured runs of " + subject, measured,
       lead + "A time is the median of its repetitions. " + against(measured_references)},
      {"Predicted runs of " + subject, predicted,
       lead + "These times come from a model. " + against(predicted_references)},
      {"Predicted node-hours of " + counted(planned_runs.value_or(0), "planned run"), planned,
       lead + "All the runs share the model's error, so the interval is that of one run, scaled."}};
  std::erase_if(sections, [](const Section& section) { return section.table.rows.empty(); });
  return sections;
}

std::string scaling_rule_in_words() {
  return "The rule is that scaling stops at " + questions::scaling_rule() + '.';
}

std::string planned_in_words(const ScalingRow& row, long planned_runs) {
  const calibrate::Estimate hours = row.planned_node_hours(planned_runs);
  return fmt::format("For {} on {}, the prediction is {} node-hours (90% interval {}).",
                     counted(planned_runs, "run"), counted(row.run.nodes, "node"),
                     rounded(hours.value), interval_text(hours));
}

std::string markup_of_file(const std::filesystem::path& file) {
  const std::string ending = normalized_name(file.extension().string());
  return ending == ".md" ? "markdown" : ending == ".tex" ? "latex" : "";
}

std::string request_text(const std::vector<Section>& sections, std::string_view markup) {
  const bool is_latex = markup == "latex";
  std::string text = fmt::format("{} {}{}{}\n", is_latex ? "%" : "<!--", request_mark,
                                 blank_checksum, is_latex ? "" : " -->");
  for (const Section& section : sections)
    text += is_latex ? as_latex(section) : as_markdown(section);
  return sealed(text);
}

const FileKind request_kind{"a scaling table", [](std::string_view text) {
                              const std::string_view line = text.substr(0, text.find('\n'));
                              return line.find(request_mark) != std::string_view::npos &&
                                     has_checksum(line);
                            }};

}  // namespace orrery::cli::report
