#include "calibrate/import/log.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "scenarios/table/run_table.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::calibrate {
namespace {

constexpr std::size_t most_warnings = 30;

/// Drops "12: " of `srun --label` and "[1,0]<stdout>:" of `mpirun --tag-output`.
std::string_view without_label(std::string_view line) {
  constexpr std::string_view tag_end = "<stdout>:";
  if (const std::size_t tag = line.find(tag_end); line.starts_with('[') && tag != line.npos) {
    return trimmed(line.substr(tag + tag_end.size()));
  }
  const std::size_t digits = line.find_first_not_of("0123456789");
  if (digits != 0 && digits != line.npos && line[digits] == ':') {
    return trimmed(line.substr(digits + 1));
  }
  return line;
}

}  // namespace

Log::Log(std::string_view text, std::string file_name)
    : text_(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)),
      file_name_(std::move(file_name)) {}

void Log::for_each_line(const std::function<void(std::size_t, std::string_view)>& visit) const {
  std::size_t number = 0;
  for (std::size_t start = 0; start < text_.size();) {
    const std::size_t end = std::min(text_.find_first_of("\r\n", start), text_.size());
    visit(++number, without_label(trimmed(text_.substr(start, end - start))));
    start = end + (text_.substr(end).starts_with("\r\n") ? 2 : 1);
  }
}

void Log::add(Sample sample) {
  if (!(sample.seconds > 1e-12 && sample.seconds < 1e9)) {
    return skip(sample.line, "its time is zero, negative or absurd");
  }
  if (samples_.size() == scenarios::max_table_rows) {
    throw InputError(
        file_name_, sample.line,
        fmt::format("more than the limit of {} results; split the log", samples_.size()));
  }
  samples_.push_back(std::move(sample));
}

void Log::skip(std::size_t line, const std::string& reason) {
  ++messages_.try_emplace(reason, line).first->second.skipped;
}

void Log::remark(std::size_t line, const std::string& message) {
  messages_.try_emplace(message, line);
}

std::vector<std::string> Log::warnings() const {
  std::multimap<std::size_t, std::string> by_line;
  for (const auto& [message, seen] : messages_) {
    by_line.emplace(seen.first_line, seen.skipped == 0
                                         ? message
                                         : fmt::format("skipped {} result{}: {}", seen.skipped,
                                                       seen.skipped == 1 ? "" : "s", message));
  }
  std::vector<std::string> warnings;
  for (const auto& [line, message] : by_line) {
    const bool too_many = warnings.size() == most_warnings;
    warnings.push_back(fmt::format("{}:{}: {}", file_name_, line,
                                   too_many ? "more was skipped from here on" : message));
    if (too_many) break;
  }
  return warnings;
}

bool is_digits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == word.npos;
}

std::size_t decimals_of(std::string_view number) {
  const std::size_t point = number.find('.');
  return point == number.npos ? 0 : number.size() - point - 1;
}

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  while (!(line = trimmed(line)).empty()) {
    words.push_back(line.substr(0, line.find_first_of(" \t")));
    line.remove_prefix(words.back().size());
  }
  return words;
}

}  // namespace orrery::calibrate
