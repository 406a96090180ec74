#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calibrate/import/log.hpp"
#include "support/text.hpp"

// The OSU and Intel benchmarks both print a title, comments, and a row for each message size.

namespace orrery::calibrate {
namespace {

using Words = std::vector<std::string_view>;

const std::string truncated = "the benchmark's table is truncated";
const std::string neither_side = "its buffers are neither both on the host nor both on the GPU";

enum class Unit : std::uint8_t { microseconds, megabytes_a_second, messages_a_second };

struct Benchmark {
  std::string_view title;
  std::string_view workload;
  /// The index of the word in a row that is its result.
  std::size_t value_word = 1;
  Unit unit = Unit::microseconds;
};

/// Keyed by the part of the title between the build's name and "Test".
constexpr std::array<Benchmark, 14> osu_benchmarks{{
    {"latency", "pingpong"},
    {"bandwidth", "stream", 1, Unit::megabytes_a_second},
    {"bi_directional_bandwidth", "two_way_stream", 1, Unit::megabytes_a_second},
    {"bidirectional_bandwidth", "two_way_stream", 1, Unit::megabytes_a_second},
    {"multiple_bandwidth_/_message_rate", "message_rate", 2, Unit::messages_a_second},
    {"barrier_latency", "barrier", 0},
    {"broadcast_latency", "bcast"},
    {"reduce_latency", "reduce"},
    {"allreduce_latency", "allreduce"},
    {"reduce_scatter_latency", "reduce_scatter"},
    {"reduce_scatter_block_latency", "reduce_scatter"},
    {"allgather_latency", "allgather"},
    {"all_to_all_personalized_exchange_latency", "alltoall"},
    {"alltoall_latency", "alltoall"},
}};

/// For collectives, the result is the t_max column.
constexpr std::array<Benchmark, 8> intel_benchmarks{{
    {"pingpong", "pingpong", 2},
    {"barrier", "barrier", 2},
    {"bcast", "bcast", 3},
    {"reduce", "reduce", 3},
    {"allreduce", "allreduce", 3},
    {"reduce_scatter", "reduce_scatter", 3},
    {"allgather", "allgather", 3},
    {"alltoall", "alltoall", 3},
}};

struct BenchmarkTable {
  std::size_t title_line = 0;
  Benchmark benchmark;
  Columns columns{};
  long ranks = 0;
  bool may_be_on_gpus = false;
  bool counts_one_share = false;
  /// The offset from value_word to the maximum over the ranks, if the heading has that column.
  std::size_t words_to_maximum = 0;
  bool has_rows = false;

  /// The line number, word count and message size of the last row read.
  std::size_t line = 0;
  std::size_t words = 0;
  double bytes = 0;
  /// A number with fewer decimals was cut off. Both tools print two unless told otherwise.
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
    } else if (const Words words = words_of(line);
               is_untitled_ && words.size() > 1 && is_digits(words[0]) && to_number(words[1])) {
      log_.skip(number, "its table has no title that says which benchmark it is from");
    }
  }

  void finish() {
    if (table_ && !table_->has_rows) log_.skip(table_->title_line, truncated);
    table_.reset();
  }

 private:
  void start_table(std::size_t line, std::string_view comment, const std::string& title,
                   std::span<const Benchmark> known) {
    finish();
    has_title_ = true;
    is_untitled_ = false;
    const auto found = std::ranges::find(known, normalized_name(title), &Benchmark::title);
    if (found == known.end())
      return log_.skip(line, fmt::format("Orrery has no probe like '{:.60}'", comment));
    table_ = std::make_unique<BenchmarkTable>(line, *found,
                                              Columns{{"workload", std::string(found->workload)}});
    if (found->workload == "reduce_scatter") {
      table_->columns["mpi_call"] = found->title.starts_with("reduce_scatter_block")
                                        ? "reduce_scatter_block"
                                        : "reduce_scatter";
    }
  }

  void read_comment(std::size_t number, std::string_view comment) {
    const Words words = words_of(comment);
    if (comment.starts_with("OSU ") && words.size() > 2) {
      const bool two_sided = words[1] == "MPI" || words[1].starts_with("MPI-");
      const auto end = two_sided ? std::find(words.begin() + 2, words.end(), "Test") : words.end();
      start_table(number, comment,
                  end == words.end() ? "" : fmt::to_string(fmt::join(words.begin() + 2, end, " ")),
                  osu_benchmarks);
      if (table_) table_->may_be_on_gpus = words[1] != "MPI";
    } else if (comment.starts_with("Benchmarking ") && words.size() > 1) {
      start_table(number, comment, std::string(words[1]), intel_benchmarks);
      if (table_ && table_->benchmark.workload == "reduce_scatter") size_intels_vector(number);
      if (table_) place_intels_buffers(number);
    } else if (comment.starts_with("Intel") && comment.find("Benchmark") != comment.npos) {
      // Such as "Intel(R) MPI Benchmarks 2021.10", or "Benchmark Suite V3.2" before it had years.
      const std::size_t version = comment.find_first_of("0123456789");
      if (version != comment.npos)
        intel_version_ = to_number(comment.substr(version, 4)).value_or(0);
    } else if (comment.starts_with("Calling sequence")) {
      intel_buffers_.clear();
    } else if (comment.find("IMB-") != comment.npos) {
      const auto option = std::ranges::find(words, "-mem_alloc_type");
      if (comment.find("-GPU") != comment.npos) intel_buffers_ = "unsaid";
      if (option != words.end() && option + 1 != words.end()) intel_buffers_ = option[1];
    } else if (table_) {
      read_heading(number, comment, words);
    } else if (!words.empty() && words[0] == "Size" && !has_title_) {
      is_untitled_ = true;
    }
  }

  /// Since IMB 2019, the size of a Reduce_scatter is what each rank receives.
  void size_intels_vector(std::size_t number) {
    constexpr double first_version_with_shares = 2019;
    if (intel_version_) {
      table_->counts_one_share = *intel_version_ >= first_version_with_shares;
    } else {
      log_.skip(number,
                "the sizes of Reduce_scatter depend on IMB's version; keep the log's first lines");
      table_.reset();
    }
  }

  void place_intels_buffers(std::size_t number) {
    table_->may_be_on_gpus = intel_buffers_ == "unsaid";
    if (intel_buffers_ == "device") {
      table_->columns.insert({{"device", "gpu"}, {"transfer", "direct"}});
    } else if (intel_buffers_ == "shared") {
      log_.skip(number, neither_side);
      table_.reset();
    }
  }

  void read_heading(std::size_t number, std::string_view comment, const Words& words) {
    const auto count_at = [&](std::size_t word) {
      return word < words.size() && is_digits(words[word]) && words[word].size() < 9
                 ? std::stol(std::string(words[word]))
                 : 0;
    };
    // A loop in a job script may print one title for several tables.
    if (comment.starts_with("Size")) table_->line = table_->words_to_maximum = 0;
    if (comment.starts_with("Send Buffer on")) {
      read_buffers(number, words);
    } else if (table_->line != 0) {
      if (comment.starts_with("--")) {
        finish();
        has_title_ = false;
      }
    } else if (comment.starts_with("#processes =")) {
      table_->ranks = count_at(2);
    } else if (comment.starts_with("[ pairs:")) {
      table_->ranks = 2 * count_at(2);
      if (count_at(7) != 64) log_.remark(number, "its window is taken to be 64 messages");
    } else if (comment.find("Max Latency") != comment.npos) {
      // The maximum comes after the mean and the minimum over the ranks.
      table_->words_to_maximum = 2;
    } else if (comment.find("Avg Latency") != comment.npos &&
               (table_->benchmark.workload == "bcast" || table_->benchmark.workload == "reduce")) {
      log_.remark(number,
                  "this is the mean time of the ranks, and Orrery predicts the slowest one's; run "
                  "the benchmark with -f to get that");
    }
  }

  void read_buffers(std::size_t number, const Words& words) {
    if (std::ranges::count(words, "DEVICE") == 2) {
      table_->columns.insert({{"device", "gpu"}, {"transfer", "direct"}});
    } else if (std::ranges::count(words, "HOST") == 2) {
      table_->columns["device"] = "cpu";
    } else {
      log_.skip(number, neither_side);
      table_.reset();
    }
  }

  /// Whether a row belongs to this table. Sizes may come in any order, but after other output only
  /// the next size of the usual series does.
  bool continues(std::size_t number, double bytes, const Words& words) const {
    const BenchmarkTable& table = *table_;
    // A reduction's first size is that of a float.
    const bool is_next =
        bytes == std::max(1.0, 2 * table.bytes) || (table.bytes == 0 && bytes == 4);
    return table.line == 0 || is_next ||
           (number == table.line + 1 && (bytes > table.bytes || words.size() == table.words));
  }

  void read_row(std::size_t number, const Words& words) {
    BenchmarkTable& table = *table_;
    const auto [title, workload, first_word, unit] = table.benchmark;
    const std::size_t value_word = first_word + table.words_to_maximum;
    const bool has_sizes = workload != "barrier";
    if (words.empty() || !(has_sizes ? is_digits(words[0]) : to_number(words[0]).has_value()))
      return;
    const double bytes = has_sizes ? to_number(words.front()).value_or(0) : 0;
    if (!continues(number, bytes, words))
      return log_.skip(number, "a number after a benchmark's table does not continue it");
    table.has_rows = true;
    const std::string_view typed = words.size() > value_word ? words[value_word] : "";
    const std::optional<double> value = to_number(typed);
    if (!value || decimals_of(typed) < table.decimals) return log_.skip(number, truncated);
    table.line = number;
    table.words = words.size();
    table.bytes = bytes;
    table.decimals = decimals_of(typed);
    if (std::ranges::any_of(
            words, [](std::string_view word) { return normalized_name(word).starts_with("fail"); }))
      return log_.skip(number, "it failed its validation");
    Sample sample{number, table.columns, *value / 1e6, table.ranks};
    sample.may_be_on_gpus = table.may_be_on_gpus && !table.columns.contains("device");
    sample.counts_one_share = table.counts_one_share;
    if (has_sizes) sample.columns["bytes"] = words.front();
    if (unit == Unit::megabytes_a_second)
      sample.seconds = (workload == "two_way_stream" ? 2 : 1) * bytes / (*value * 1e6);
    if (unit == Unit::messages_a_second)
      sample.seconds = static_cast<double>(table.ranks) / 2 / *value;
    log_.add(std::move(sample));
  }

  Log& log_;
  std::unique_ptr<BenchmarkTable> table_;
  /// Whether the rows that follow have a title, even of an unknown benchmark, or only a heading.
  bool has_title_ = false;
  bool is_untitled_ = false;
  /// IMB's -mem_alloc_type, or "unsaid" for a build for GPUs that was not given one.
  std::string intel_buffers_;
  std::optional<double> intel_version_;
};

}  // namespace

void read_message_benchmarks(Log& log) {
  BenchmarkReader reader(log);
  log.for_each_line([&](std::size_t number, std::string_view line) { reader.read(number, line); });
  reader.finish();
}

}  // namespace orrery::calibrate
