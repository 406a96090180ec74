#include "scenarios/logs/patterns.hpp"

#include <algorithm>
#include <iterator>

#include "scenarios/logs/line_matcher.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/headings.hpp"
#include "scenarios/table/numbers.hpp"
#include "scenarios/table/toml.hpp"
#include "support/files.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

constexpr std::size_t max_patterns_bytes = 64 << 10;
constexpr std::size_t max_expression_length = 500;

/// In the order of LinePattern::Use.
constexpr auto marker_keys =
    name_list("start", "end", "failure", "phases_from", "phases_until", "phases", "gpu");
constexpr auto column_keys =
    name_list("time", "nodes", "ranks", "threads", "gpus_per_node", "steps");

LinePattern line_pattern(LinePattern::Use use, const toml::node& value, const std::string& key) {
  using enum LinePattern::Use;
  require(value.is_string(), "{:.60} must be a regular expression; put it in single quotes", key);
  const std::string& expression = value.as_string()->get();
  require(expression.size() <= max_expression_length,
          "{:.60} is longer than the limit of {} characters; shorten it", key,
          max_expression_length);
  const int groups = checked_groups(expression);
  require(use != phases || groups >= 2,
          "phases needs two groups; put round brackets round the name, and then the seconds");
  require((use != last && use != sum) || groups >= 1,
          "{:.60} has no group; put round brackets round its value", key);
  return {use, expression, key};
}

void read_program_entry(const Entry& entry, ProgramPatterns& program) {
  using enum LinePattern::Use;
  const toml::node& value = *entry.value;
  const toml::table* table = value.as_table();
  const auto* const marker = std::ranges::find(marker_keys, entry.key);
  if (entry.key == "name") {
    program.name = text_of(value, entry.key);
  } else if (entry.key == "unit") {
    program.unit = text_of(value, entry.key);
    require(time_headed("time (" + program.unit + ")").has_value(),
            "unit is '{:.60}'; give one such as s, ms, min, s/step or ns/day", program.unit);
  } else if (entry.key == "input") {
    require(table != nullptr, "input needs a name for each pattern; write input.NAME = '...'");
    for (const auto& [name, part] : *table)
      program.lines.push_back(line_pattern(last, part, std::string(name.str())));
  } else if (marker != marker_keys.end()) {
    const auto use = static_cast<LinePattern::Use>(marker - marker_keys.begin());
    program.lines.push_back(line_pattern(use, value, entry.key));
  } else if (table == nullptr) {
    program.lines.push_back(line_pattern(last, value, entry.key));
  } else {
    const bool is_sum = table->contains("sum");
    require(table->size() == 1 && (is_sum || table->contains("count")),
            "write one of {0}, {0}.sum and {0}.count", entry.key);
    program.lines.push_back(line_pattern(is_sum ? sum : count, table->cbegin()->second, entry.key));
  }
}

ProgramPatterns read_program(const toml::table& table, const std::string& file_name) {
  std::vector<std::string_view> keys{"name", "unit", "input"};
  keys.insert(keys.end(), marker_keys.begin(), marker_keys.end());
  keys.insert(keys.end(), column_keys.begin(), column_keys.end());
  const std::vector<Entry> entries = entries_of(table, keys, file_name);
  ProgramPatterns program;
  for (const Entry& entry : entries)
    at_line(file_name, entry.line, [&] { read_program_entry(entry, program); });
  at_line(file_name, table.source().begin.line, [&] {
    const auto has = [&](const char* key) { return std::ranges::count(entries, key, &Entry::key); };
    require(!program.name.empty(), "this program has no name; add one");
    for (const char* key : {"start", "end", "time"})
      require(has(key), "this program has no pattern for {}; add one", key);
    require(has("nodes") || has("ranks"),
            "this program has no pattern for nodes or ranks; add one");
  });
  std::ranges::stable_sort(program.lines, {}, &LinePattern::use);
  return program;
}

}  // namespace

std::vector<ProgramPatterns> parse_log_patterns(std::string_view text,
                                                const std::string& file_name) {
  const toml::table document =
      parse_toml(text, file_name, "a file of patterns is TOML, with a [[program]] for each");
  if (const toml::node* format = document.get("format")) {
    at_line(file_name, format->source().begin.line, [&] {
      check_format("file of patterns", text_of(*format, "format"), log_patterns_format);
    });
  }
  std::vector<ProgramPatterns> programs;
  for (const Entry& entry : entries_of(document, name_list("format", "program"), file_name)) {
    if (entry.key == "format") continue;
    if (!entry.value->is_array_of_tables())
      throw InputError(file_name, entry.line, "start each program with the line [[program]]");
    for (const toml::node& program : *entry.value->as_array())
      programs.push_back(read_program(*program.as_table(), file_name));
  }
  if (programs.empty())
    throw InputError(file_name, 1, "no program is described; add a [[program]]");
  return programs;
}

std::vector<ProgramPatterns> read_log_patterns(std::span<const std::string> files) {
  std::vector<ProgramPatterns> programs;
  for (const std::string& file : files) {
    std::ranges::move(parse_log_patterns(read_file(file, max_patterns_bytes), file),
                      std::back_inserter(programs));
  }
  std::ranges::move(parse_log_patterns(shipped_patterns_text(), "the shipped patterns"),
                    std::back_inserter(programs));
  return programs;
}

}  // namespace orrery::scenarios
