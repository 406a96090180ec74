#include "calibrate/import/log.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "scenarios/table/run_table.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::calibrate {
namespace {

constexpr std::size_t most_warnings = 30;

/// Strips terminal colour codes, and turns non-breaking spaces into plain ones.
std::string plain_text(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    if (line.starts_with("\x1b[")) {
      line.remove_prefix(std::min(line.find_first_not_of("0123456789;?", 2), line.size() - 1) + 1);
    } else if (line.starts_with("\u00a0") || line.starts_with("\u202f")) {
      line.remove_prefix(line.starts_with("\u00a0") ? 2 : 3);
      text += ' ';
    } else {
      text += line.front();
      line.remove_prefix(1);
    }
  }
  return text;
}

/// The length of one label that a launcher or logger put at the start of the line; 0 for none.
std::size_t label_length(std::string_view line) {
  // mpirun's --tag-output and --timestamp-output.
  constexpr std::string_view tag_end = "<stdout>:";
  if (const std::size_t tag = line.find(tag_end); tag != line.npos) return tag + tag_end.size();
  const auto has_digit = [](std::string_view text) {
    return text.find_first_of("0123456789") != text.npos;
  };
  // "[3]" of mpiexec -l, and time stamps in brackets.
  if (const std::size_t end = line.find(']');
      line.starts_with('[') && end != line.npos && has_digit(line.substr(0, end)))
    return end + (line.substr(end).starts_with("]:") ? 2 : 1);
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  // "12:" of srun --label, and "node12:" of pdsh.
  if (word.ends_with(':') && has_digit(word)) return word.size();
  const bool is_date_or_time =
      is_digits(word.substr(0, 1)) && word.find_first_not_of("0123456789-:.,+/TZ") == word.npos &&
      std::max({std::ranges::count(word, '-'), std::ranges::count(word, ':'),
                std::ranges::count(word, '/')}) >= 2;
  if (is_date_or_time) return word.size();
  const std::size_t digits = word.find_first_not_of("0123456789");
  if (digits != 0 && digits != word.npos && word[digits] == ':') return digits + 1;
  // "Dec 29 14:03:07" of ts and syslog.
  const auto is_at = [&](std::size_t position, char letter) {
    return line.size() >= 15 && line[position] == letter;
  };
  return word.size() == 3 && is_at(6, ' ') && is_at(9, ':') && is_at(12, ':') ? 15 : 0;
}

std::string_view without_labels(std::string_view line) {
  // No real line has more labels, and stripping a long run of them one by one would be slow.
  constexpr int most_labels = 4;
  for (int label = 0; label < most_labels; ++label) line = trimmed(line.substr(label_length(line)));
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
    visit(++number, without_labels(trimmed(plain_text(text_.substr(start, end - start)))));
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
    warnings.push_back(fmt::format(
        "{}:{}: {}", file_name_, line,
        too_many ? "more results were skipped after this line, and are not listed" : message));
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
