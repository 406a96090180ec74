#include "scenarios/tasks/rec_file.hpp"

#include <algorithm>
#include <charconv>

#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::tasks {
namespace {

template <class Number>
Number number_in(std::string_view key, std::string_view text, Number lowest, Number highest) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  require(error == std::errc() && end == text.data() + text.size() && number >= lowest &&
              number <= highest,
          "{} is '{:.40}'; give a number from {} to {}", key, text, lowest, highest);
  return number;
}

bool is_key(std::string_view key) {
  return !key.empty() && std::ranges::all_of(key, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  });
}

}  // namespace

std::optional<std::string_view> Record::find(std::string_view key) const {
  for (const auto& [own, value] : fields_) {
    if (own == key) return value;
  }
  return std::nullopt;
}

std::string_view Record::required(std::string_view key) const {
  require(!text(key).empty(),
          "this record has no {}; the file is cut or damaged, so write it again", key);
  return text(key);
}

std::vector<std::string_view> Record::words(std::string_view key) const {
  std::vector<std::string_view> all;
  for (std::string_view rest = text(key); !rest.empty();) {
    all.push_back(rest.substr(0, rest.find_first_of(" \t")));
    rest = trimmed(rest.substr(all.back().size()));
  }
  return all;
}

long Record::count(std::string_view key, long lowest, long highest) const {
  return number_in(key, required(key), lowest, highest);
}

std::vector<long> Record::counts(std::string_view key, long lowest, long highest) const {
  std::vector<long> all;
  for (const std::string_view word : words(key))
    all.push_back(number_in(key, word, lowest, highest));
  return all;
}

double Record::real(std::string_view key, double lowest, double highest) const {
  return number_in(key, required(key), lowest, highest);
}

void read_records(const RecFile& file, const std::function<void(const Record&)>& visit) {
  constexpr std::size_t max_fields = 256;
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  Record record;
  std::size_t first_line = 0;
  const auto end_record = [&] {
    if (!record.fields_.empty()) at_line(file.name, first_line, [&] { visit(record); });
    record.fields_.clear();
  };
  std::string_view rest = file.text;
  if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::size_t length = std::min(rest.find('\n'), rest.size());
    const std::string_view line = trimmed(rest.substr(0, length));
    rest.remove_prefix(std::min(length + 1, rest.size()));
    if (line.empty()) end_record();
    // These are comments, descriptors, and continuations of a text.
    if (line.empty() || line.find_first_of("#%+") == 0) continue;
    const std::string_view key = line.substr(0, line.find(':'));
    at_line(file.name, number, [&] {
      require(key != line && is_key(key) && line.find('\r') == std::string_view::npos,
              "this line is not of the form 'Key: value'; give the file as it was written");
      require(!record.has(key) && record.fields_.size() < max_fields,
              "{:.40} is one field too many for its record; put a blank line between records", key);
    });
    if (record.fields_.empty()) first_line = number;
    record.fields_.emplace_back(key, trimmed(line.substr(key.size() + 1)));
  }
  end_record();
}

}  // namespace orrery::tasks
