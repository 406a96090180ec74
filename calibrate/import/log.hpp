#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// What the readers of other tools' output share.

namespace orrery::calibrate {

using Columns = std::map<std::string, std::string>;

/// One result, with only what the log itself says of it.
struct Sample {
  std::size_t line = 0;
  Columns columns{};
  double seconds = 0;
  /// The total over all nodes; 0 if the log does not say.
  long ranks = 0;
  /// The benchmark was built for GPUs, and does not say where its buffers were.
  bool may_be_on_gpus = false;
  /// Its `bytes` are those of all ranks' parts together, even for allgather and alltoall.
  bool counts_whole_vector = false;
  /// Its `bytes` are one rank's share of the vector.
  bool counts_one_share = false;
};

class Log {
 public:
  Log(std::string_view text, std::string file_name);

  std::string_view text() const { return text_; }
  const std::string& file_name() const { return file_name_; }

  /// Calls `visit` with each line's number and text, less any labels, time stamps and colour codes.
  /// The text lasts only for that call.
  void for_each_line(const std::function<void(std::size_t, std::string_view)>& visit) const;

  void add(Sample sample);
  std::vector<Sample>& samples() { return samples_; }

  /// Counts a result as skipped for this reason.
  void skip(std::size_t line, const std::string& reason);
  /// Adds a warning, which is shown only once.
  void remark(std::size_t line, const std::string& message);
  std::vector<std::string> warnings() const;

 private:
  struct Occurrences {
    std::size_t first_line;
    long skipped = 0;
  };

  std::string_view text_;
  std::string file_name_;
  std::vector<Sample> samples_;
  std::map<std::string, Occurrences> messages_;
};

std::vector<std::string_view> words_of(std::string_view line);
bool is_digits(std::string_view word);
std::size_t decimals_of(std::string_view number);

void read_task_bench(Log& log);
void read_message_benchmarks(Log& log);
void read_nccl_tests(Log& log);

/// A row of a profiler's summary.
struct KernelTime {
  std::size_t line = 0;
  std::string name;
  double total_seconds = 0;
  double calls = 1;
  /// 0 where the summary lacks them.
  double median_seconds = 0;
  double longest_seconds = 0;
  double shortest_seconds = 0;
};

std::vector<KernelTime> read_rocprof_statistics(Log& log);
std::vector<KernelTime> read_nsys_statistics(Log& log);

/// Adds the kernel with the most total time among those whose name contains `kernel_name`.
void add_force_kernel(Log& log, const std::vector<KernelTime>& kernels,
                      const std::string& kernel_name);

}  // namespace orrery::calibrate
