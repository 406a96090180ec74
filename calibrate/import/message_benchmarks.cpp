#include <algorithm>
#include <memory>
#include <optional>

#include <fmt/format.h>

#include "calibrate/import/log.hpp"
#include "support/text.hpp"

// The OSU and Intel benchmarks both print a title, comments, and a row for each message size.

namespace orrery::calibrate {
namespace {

const std::string truncated = "the benchmark's table is truncated";

bool is_digits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == word.npos;
}

std::size_t decimals_of(std::string_view number) {
  const std::size_t point = number.find('.');
  return point == number.npos ? 0 : number.size() - point - 1;
}

struct BenchmarkTable {
  std::size_t title_line = 0;
  Columns columns{};
  /// The word of a row that holds microseconds or, for a stream, megabytes a second.
  std::size_t value_word = 1;

  /// Of the last row.
  std::size_t line = 0;
  double bytes = 0;
  /// A number with fewer was cut off. Both tools print two unless told otherwise.
  std::size_t decimals = 2;
};

class BenchmarkReader {
 public:
  explicit BenchmarkReader(Log& log) : log_(log) {}

  void read(std::size_t number, std::string_view line) {
    if (line.starts_with('#')) {
      read_comment(number, trimmed(line.substr(1)));
    } else if (table_) {
      read_row(number, words_of(line));
    }
  }

  void finish() {
    if (table_ && table_->line == 0) log_.skip(table_->title_line, truncated);
    table_.reset();
  }

 private:
  void start_table(std::size_t line, const char* workload, std::size_t value_word) {
    table_ = std::make_unique<BenchmarkTable>(line, Columns{{"workload", workload}}, value_word);
  }

  void read_comment(std::size_t number, std::string_view comment) {
    const std::vector<std::string_view> words = words_of(comment);
    const bool is_osu = comment.starts_with("OSU ") && words.size() > 2;
    const bool is_intel = comment.starts_with("Benchmarking ") && words.size() > 1;
    if (is_osu || is_intel) {
      finish();
      const bool plain_mpi =
          is_osu && words[1].starts_with("MPI") && words.size() > 3 && words[3] == "Test";
      if (is_intel && words[1] == "PingPong") {
        start_table(number, "pingpong", 2);
      } else if (plain_mpi && (words[2] == "Latency" || words[2] == "Bandwidth")) {
        start_table(number, words[2] == "Latency" ? "pingpong" : "stream", 1);
      } else {
        log_.skip(number, fmt::format("Orrery has no probe like '{:.60}'", comment));
      }
    } else if (table_ && comment.starts_with("Send Buffer on")) {
      read_buffers(number, words);
    } else if (table_ && table_->line != 0 &&
               (comment.starts_with("--") || comment.starts_with("Size"))) {
      finish();
    }
  }

  void read_buffers(std::size_t number, const std::vector<std::string_view>& words) {
    if (std::ranges::count(words, "DEVICE") == 2) {
      table_->columns.insert({{"device", "gpu"}, {"transfer", "direct"}});
    } else if (std::ranges::count(words, "HOST") == 2) {
      table_->columns["device"] = "cpu";
    } else {
      log_.skip(number, "its buffers are neither both on the host nor both on the GPU");
      table_.reset();
    }
  }

  void read_row(std::size_t number, const std::vector<std::string_view>& words) {
    if (words.empty() || !is_digits(words.front())) return;
    BenchmarkTable& table = *table_;
    const double bytes = to_number(words.front()).value_or(0);
    // After other output, only the next size of the series is still this table.
    if (table.line != 0 && !(number == table.line + 1 && bytes > table.bytes) &&
        bytes != std::max(1.0, 2 * table.bytes)) {
      return log_.skip(number, "a number after a benchmark's table does not continue it");
    }
    const std::string_view typed = words.size() > table.value_word ? words[table.value_word] : "";
    const std::optional<double> value = to_number(typed);
    if (!value || decimals_of(typed) < table.decimals) return log_.skip(number, truncated);
    table.line = number;
    table.bytes = bytes;
    table.decimals = decimals_of(typed);
    Sample sample{number, table.columns};
    sample.columns["bytes"] = words.front();
    sample.seconds = table.columns["workload"] == "stream" ? bytes / (*value * 1e6) : *value / 1e6;
    log_.add(std::move(sample));
  }

  Log& log_;
  std::unique_ptr<BenchmarkTable> table_;
};

}  // namespace

void read_message_benchmarks(Log& log) {
  BenchmarkReader reader(log);
  log.for_each_line([&](std::size_t number, std::string_view line) { reader.read(number, line); });
  reader.finish();
}

}  // namespace orrery::calibrate
