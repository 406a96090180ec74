#include "scenarios/table/records.hpp"

#include <algorithm>

#include "scenarios/table/csv.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

constexpr std::size_t max_title_lines = 100;

bool is_blank_field(const std::string& field) { return trimmed(field).empty(); }

/// Such as the dashes under a header.
bool is_rule(Fields fields) {
  const auto is_dashes = [](const std::string& field) {
    return field.find_first_not_of("-:= +") == std::string::npos;
  };
  const auto has_dash = [](const std::string& field) {
    return field.find_first_of("-=") != std::string::npos;
  };
  return std::ranges::all_of(fields, is_dashes) && std::ranges::any_of(fields, has_dash);
}

/// A unit in brackets stays with the word before it.
std::vector<std::string> words_between(std::string_view line, std::string_view gap) {
  std::vector<std::string> words;
  while (!(line = trimmed(line)).empty()) {
    const std::string_view word = line.substr(0, line.find(gap));
    line.remove_prefix(word.size());
    if (!words.empty() && (word.starts_with('(') || word.starts_with('['))) {
      words.back().append(" ").append(word);
    } else {
      words.emplace_back(word);
    }
  }
  return words;
}

/// Columns that are aligned with spaces. A rule under the header gives their widths, as in sacct's
/// output, whose cells may be empty or hold spaces.
class AlignedColumns {
 public:
  /// `text` starts at the header.
  explicit AlignedColumns(std::string_view text) {
    const std::string_view line = take_line(text);
    std::string_view next;
    while (!text.empty() && trimmed(next).empty()) next = take_line(text);
    const std::vector<std::string> below = words_between(next, " ");
    if (below.size() < 2) return;
    if (is_rule(below)) {
      for (std::size_t i = next.find_first_not_of(' ') + 1; i < next.size(); ++i) {
        if (next[i] != ' ' && next[i - 1] == ' ') starts_.push_back(i);
      }
      header_ = cells_of(line);
    } else if (next.find_first_of("0123456789") == std::string_view::npos) {
      return;
    }
    for (const std::string_view gap : {" ", "  "}) {
      std::vector<std::string> words = words_between(line.substr(line.starts_with("# ")), gap);
      if (words.size() == below.size()) header_ = std::move(words);
    }
  }

  /// Empty unless the next line has as many columns.
  const std::vector<std::string>& header() const { return header_; }

  std::vector<std::string> cells_of(std::string_view line) const {
    if (starts_.empty()) return words_between(line, " ");
    std::vector<std::string> cells;
    std::size_t start = 0;
    for (const std::size_t end : starts_) {
      cells.emplace_back(trimmed(line.substr(start, end - start)));
      start = std::min(end, line.size());
    }
    cells.emplace_back(trimmed(line.substr(start)));
    return cells;
  }

 private:
  /// Where each column but the first starts.
  std::vector<std::size_t> starts_;
  std::vector<std::string> header_;
};

/// The records from the header on.
void read_aligned(std::string_view text, std::size_t header_line, const OnRecord& on_record) {
  for (std::size_t line = 1; line < header_line; ++line) take_line(text);
  const AlignedColumns columns(text);
  const std::string_view header = trimmed(take_line(text));
  if (!on_record(header_line, columns.header())) return;
  for (std::size_t line = header_line + 1; !text.empty(); ++line) {
    const std::string_view row = take_line(text);
    if (trimmed(row).starts_with('#') || trimmed(row) == header) continue;
    if (!on_record(line, columns.cells_of(row))) return;
  }
}

void read_separated(std::string_view text, char separator, const std::string& file_name,
                    const OnRecord& on_record) {
  if (separator != '|') return read_csv(text, separator, file_name, on_record);
  read_csv(text, separator, file_name, [&](std::size_t line, Fields fields) {
    // Markdown's marks of emphasis and of code.
    std::vector<std::string> plain;
    for (std::string_view field : fields) {
      while (field.size() > 2 && field != "```" && field.front() == field.back() &&
             (field.front() == '*' || field.front() == '`'))
        field = field.substr(1, field.size() - 2);
      plain.emplace_back(field);
    }
    return on_record(line, plain);
  });
}

}  // namespace

void for_each_header(std::string_view text, char separator, const OnRecord& on_record) {
  if (separator == ' ') {
    for (std::size_t line = 1; line <= max_title_lines && !text.empty(); ++line, take_line(text)) {
      if (!on_record(line, AlignedColumns(text).header())) return;
    }
    return;
  }
  try {
    read_separated(text, separator, "", [&](std::size_t line, Fields fields) {
      return on_record(line, fields) && line < max_title_lines;
    });
  } catch (const InputError&) {
    return;  // With the wrong separator, quotes do not pair up.
  }
}

Records records_of(std::string_view text, char separator, std::size_t header_line,
                   const std::string& file_name) {
  const auto read = [=](const OnRecord& on_record) {
    if (separator == ' ') return read_aligned(text, header_line, on_record);
    read_separated(text, separator, file_name, on_record);
  };
  std::vector<std::string> header;
  read([&](std::size_t line, Fields fields) {
    header.assign(fields.begin(), fields.end());
    return line < header_line;
  });
  const auto for_each_row = [=](const OnRecord& on_record) {
    bool is_markdown = false;
    bool has_ended = false;
    read([&](std::size_t line, Fields fields) {
      if (line <= header_line || std::ranges::all_of(fields, is_blank_field)) return true;
      if (is_rule(fields)) {
        is_markdown |= separator == '|' && fields.size() > 1;
        return true;
      }
      if (std::ranges::equal(fields, header)) {
        if (!has_ended) return true;
        throw InputError(file_name, line,
                         "a second table starts here; give each a file of its own");
      }
      // The prose after a Markdown table.
      has_ended |= is_markdown && fields.size() == 1;
      if (fields.front().starts_with("```")) return true;
      const bool is_comment =
          fields.front().starts_with('#') &&
          (fields.size() < header.size() || std::ranges::all_of(fields.subspan(1), is_blank_field));
      return has_ended || is_comment || on_record(line, fields);
    });
  };
  return {header, for_each_row};
}

std::string_view field_at(Fields fields, std::size_t index) {
  return index < fields.size() ? trimmed(fields[index]) : "";
}

}  // namespace orrery::scenarios
