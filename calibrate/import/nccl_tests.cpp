#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calibrate/import/log.hpp"
#include "support/text.hpp"

// nccl-tests and rccl-tests print a line for each rank, the columns' names, and a row for each
// size.

namespace orrery::calibrate {
namespace {

using Words = std::vector<std::string_view>;

class NcclReader {
 public:
  explicit NcclReader(Log& log) : log_(log) {}

  void read(std::size_t number, std::string_view line) {
    // A row's first columns are printed before its size runs, so a debug message may split it.
    const std::size_t message = debug_message_in(line);
    const Words words = words_of(line.substr(0, message));
    if (words.empty()) return;
    if (words[0] == "rccl-tests:") library_ = "rccl";
    if (line.starts_with('#')) {
      finish();
      return read_comment(words_of(line.substr(1, message - 1)));
    }
    const bool starts_row = words.size() > 1 && is_digits(words[0]) && is_digits(words[1]) &&
                            (row_.empty() || (words.size() > 2 && !to_number(words[2])));
    if (columns_.empty() || (!starts_row && (row_.empty() || !to_number(words[0])))) return;
    if (starts_row) {
      finish();
      row_line_ = number;
    }
    row_ += fmt::format("{} ", fmt::join(words, " "));
    if (message == std::string_view::npos) finish();
  }

  /// Reads the row that has been collected.
  void finish() {
    if (!row_.empty()) read_row(row_line_, words_of(std::exchange(row_, "")));
  }

 private:
  /// Where a message such as "host:7:9 [0] NCCL INFO ..." starts. It follows a column directly, so
  /// the longest of the hosts' names that fits says where.
  std::size_t debug_message_in(std::string_view line) const {
    const std::size_t level = std::min(line.find(" NCCL INFO"), line.find(" NCCL WARN"));
    if (level == std::string_view::npos) return level;
    const std::size_t colon = std::min(line.find(':'), level);
    const std::size_t word = line.find_last_of(" \t", colon - 1) + 1;
    const std::string_view glued = line.substr(word, colon - word);
    for (std::size_t start = 0; start < glued.size(); ++start) {
      if (ranks_on_host_.contains(std::string(glued.substr(start)))) return word + start;
    }
    return word + std::min(glued.find_first_not_of("-.0123456789"), glued.size());
  }

  void read_comment(const Words& words) {
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
    if (words.size() < 3) return;
    if (words[0] == "Collective" && words[1] == "test") {
      program_ = words[2] == "starting:" && words.size() > 3 ? words[3] : "";
      if (program_.ends_with("_mpi")) program_.resize(program_.rfind('_'));
    } else if (words[0] == "Rank" && has("Pid") && has("on") && words.back() != "on") {
      read_rank(words);
    } else if (has("algbw") && has("busbw")) {
      columns_.assign(words.begin(), words.end());
    } else if (words[0] == "Avg" && words[1] == "bus") {
      columns_.clear();
    }
    // A rank's line after anything else starts another run.
    listing_ranks_ = words[0] == "Rank";
  }

  void read_rank(const Words& words) {
    if (!listing_ranks_) {
      ranks_on_host_.clear();
      ranks_.clear();
      is_split_ = false;
    }
    is_split_ |= !ranks_.emplace(words[1]).second || (words[2] == "Group" && words[3] != "0");
    ++ranks_on_host_[std::string(*(std::ranges::find(words, "on") + 1))];
  }

  /// Some collectives leave columns before the time blank, so it is checked against the bandwidth.
  std::optional<double> seconds_in(const Words& words, std::size_t column) const {
    const double unit_seconds = columns_.front() == "bytes" ? 1e-3 : 1e-6;
    const double seconds = to_number(words[column]).value_or(0) * unit_seconds;
    const double stated = to_number(words[column + 1]).value_or(-1);
    const double rounding = unit_seconds * std::pow(0.1, decimals_of(words[column])) / seconds;
    const double bandwidth = to_number(words[0]).value_or(0) / seconds / 1e9;
    if (seconds > 0 && std::abs(bandwidth - stated) <= 0.01 + rounding * stated) return seconds;
    return std::nullopt;
  }

  void read_row(std::size_t number, const Words& words) {
    static const std::map<std::string_view, std::string> workloads{
        {"all_reduce_perf", "allreduce"}, {"all_gather_perf", "allgather"},
        {"broadcast_perf", "bcast"},      {"reduce_perf", "reduce"},
        {"alltoall_perf", "alltoall"},    {"reduce_scatter_perf", "reduce_scatter"}};
    const auto workload = workloads.find(program_);
    if (!program_.empty() && workload == workloads.end())
      return log_.skip(number, fmt::format("Orrery has no probe like '{:.60}'", program_));
    const std::size_t named = std::ranges::find(columns_, "time") - columns_.begin();
    if (named == columns_.size()) return log_.skip(number, "it has processor times only");
    const std::size_t blank = columns_.size() - std::min(words.size(), columns_.size());
    const std::optional<double> seconds = named >= blank + 2 && named + 3 < columns_.size()
                                              ? seconds_in(words, named - blank)
                                              : std::nullopt;
    if (!seconds) return log_.skip(number, "the benchmark's table is truncated");
    for (std::size_t column = named; column < columns_.size(); ++column) {
      if (columns_[column] == "#wrong" && to_number(words[column - blank]).value_or(0) > 0)
        return log_.skip(number, "it failed its validation");
    }
    if (is_split_) return log_.skip(number, "its ranks are several runs or groups at once");

    Sample sample{number,
                  {{"library", library_}, {"device", "gpu"}, {"bytes", std::string(words[0])}},
                  *seconds};
    sample.counts_whole_vector = true;
    if (workload != workloads.end()) sample.columns["workload"] = workload->second;
    for (const auto& [host, ranks] : ranks_on_host_) {
      if (ranks != ranks_on_host_.begin()->second)
        return log_.skip(number, "its nodes have different numbers of ranks");
      sample.columns["nodes"] = std::to_string(ranks_on_host_.size());
      sample.columns["ranks_per_node"] = std::to_string(ranks);
    }
    log_.add(std::move(sample));
  }

  Log& log_;
  std::string program_;
  std::string library_ = "nccl";
  /// The words of the row so far, and its first line.
  std::string row_;
  std::size_t row_line_ = 0;
  std::vector<std::string> columns_;
  std::map<std::string, long> ranks_on_host_;
  std::set<std::string> ranks_;
  bool listing_ranks_ = false;
  bool is_split_ = false;
};

}  // namespace

void read_nccl_tests(Log& log) {
  NcclReader reader(log);
  log.for_each_line([&](std::size_t number, std::string_view line) { reader.read(number, line); });
  reader.finish();
}

}  // namespace orrery::calibrate
