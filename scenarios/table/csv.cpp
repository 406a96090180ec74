#include "scenarios/table/csv.hpp"

#include <csv.h>

#include <memory>
#include <stdexcept>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

bool looks_like_formula(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of('\'')));
  return text.find_first_of("=+-@\t\r") == 0 && !to_number(text);
}

struct Record {
  std::vector<std::string> fields;
  bool complete = false;
};

void add_field(void* data, std::size_t size, void* record) {
  std::string_view text(static_cast<const char*>(data), size);
  if (text.starts_with('\'') && looks_like_formula(text)) text.remove_prefix(1);
  static_cast<Record*>(record)->fields.emplace_back(text);
}

void end_record(int /*terminator*/, void* record) { static_cast<Record*>(record)->complete = true; }

}  // namespace

std::string_view take_line(std::string_view& text) {
  std::size_t end = 0;
  while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  return line;
}

void read_csv(std::string_view text, char separator, const std::string& file_name,
              const std::function<bool(std::size_t, std::span<const std::string>)>& on_record) {
  csv_parser parser{};
  if (csv_init(&parser, CSV_STRICT_FINI) != 0) throw std::runtime_error("cannot start libcsv");
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator);
  csv_set_blk_size(&parser, 1 << 20);
  Record record;
  std::size_t first_line = 0;
  // Fed a line at a time, since libcsv does not count lines.
  for (std::size_t line = 1; !text.empty(); ++line) {
    const char* const start = take_line(text).data();
    const std::string_view piece(start, text.data());
    if (first_line == 0 && !trimmed(piece).empty()) first_line = line;
    if (csv_parse(&parser, piece.data(), piece.size(), add_field, end_record, &record) !=
        piece.size()) {
      throw InputError(file_name, line, csv_strerror(csv_error(&parser)));
    }
    if (text.empty() && !record.complete) {
      csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
      if (csv_fini(&parser, add_field, end_record, &record) != 0) {
        throw InputError(file_name, first_line, "a quote opens here and never closes; close it");
      }
    }
    if (!record.complete) continue;
    if (!on_record(first_line, record.fields)) return;
    record.fields.clear();
    record.complete = false;
    first_line = 0;
  }
}

std::string csv_line(std::span<const std::string> fields, char separator) {
  std::string line;
  for (const std::string& field : fields) {
    if (&field != fields.data()) line += separator;
    const std::string text = looks_like_formula(field) ? "'" + field : field;
    if (text.find_first_of(std::string{separator, '"', '\n', '\r'}) == std::string::npos) {
      line += text;
      continue;
    }
    std::string quoted(2 * text.size() + 2, '\0');
    quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
    line += quoted;
  }
  return line + '\n';
}

}  // namespace orrery::scenarios
