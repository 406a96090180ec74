#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "calibrate/import/log.hpp"
#include "support/text.hpp"
#include "support/wording.hpp"

namespace orrery::calibrate {
namespace {

struct Field {
  std::string_view label;
  std::string_view column;
  /// Early versions of Task Bench print only the required fields.
  bool required = false;
};

constexpr std::array<Field, 12> fields{{{"Time Steps:", "steps", true},
                                        {"Max Width:", "width", true},
                                        {"Dependence Type:", "pattern", true},
                                        {"Radix:", "radix"},
                                        {"Period:", "period"},
                                        {"Fraction Connected:", "fraction"},
                                        {"Type:", "kernel", true},
                                        {"Iterations:", "iterations", true},
                                        {"Samples:", "samples"},
                                        {"Imbalance:", "imbalance"},
                                        {"Output Bytes:", "output_bytes"},
                                        {"Scratch Bytes:", "scratch_bytes"}}};

const std::string truncated_run = "the Task Bench run is truncated";

class TaskBenchReader {
 public:
  explicit TaskBenchReader(Log& log) : log_(log) {}

  void read(std::size_t number, std::string_view line) {
    constexpr std::string_view node_count = "Number of Nodes (used for estimate)";
    constexpr std::string_view elapsed = "Elapsed Time";
    if (line.starts_with("mb ") && line.find("enable_supertiling") != line.npos) {
      // Only the StarPU program prints this, before each run.
      next_is_starpu_ = true;
    } else if (line.ends_with("Running Task Benchmark")) {
      finish();
      run_ = Sample{number, {{"workload", "taskgraph"}}};
      if (std::exchange(next_is_starpu_, false)) run_->columns["runtime"] = "starpu";
    } else if (!run_) {
      if (line.starts_with(elapsed) && line.ends_with("seconds")) log_.skip(number, truncated_run);
    } else if (line.starts_with("Task Graph ") && line.ends_with(':')) {
      graphs_.emplace_back();
    } else if (line.starts_with(node_count)) {
      run_->columns["nodes"] = trimmed(line.substr(node_count.size()));
    } else if (line.starts_with(elapsed)) {
      const auto words = words_of(line);
      if (words.size() == 4 && words[3] == "seconds") complete(to_number(words[2]).value_or(0));
    } else if (!graphs_.empty()) {
      for (const Field& field : fields) {
        if (!line.starts_with(field.label)) continue;
        graphs_.back().emplace(field.column, trimmed(line.substr(field.label.size())));
      }
    }
  }

  void finish() {
    if (run_) log_.skip(run_->line, truncated_run);
    run_.reset();
    graphs_.clear();
  }

 private:
  void note_defaults() {
    std::vector<std::string> absent;
    for (const Field& field : fields) {
      if (!graphs_.front().contains(std::string(field.column))) absent.emplace_back(field.column);
    }
    if (!absent.empty())
      log_.remark(run_->line, "this version of Task Bench does not print " + listed(absent) +
                                  "; assumed the defaults; if not, give --set");
  }

  void complete(double seconds) {
    const auto is_missing = [&](const Field& field) {
      const auto found = graphs_.front().find(std::string(field.column));
      return found == graphs_.front().end() ? field.required : found->second.empty();
    };
    if (graphs_.empty() || std::ranges::any_of(fields, is_missing)) return finish();
    if (std::ranges::count(graphs_, graphs_.front()) == std::ssize(graphs_)) {
      note_defaults();
      run_->columns.merge(graphs_.front());
      // The CUDA and HIP programs prefix their kernels' names.
      std::string& kernel = run_->columns["kernel"];
      if (kernel.starts_with("cuda_") || kernel.starts_with("hip_")) {
        kernel.erase(0, kernel.find('_') + 1);
        run_->columns["device"] = "gpu";
      }
      run_->columns["graphs"] = std::to_string(graphs_.size());
      run_->seconds = seconds;
      log_.add(std::move(*run_));
    } else {
      log_.skip(run_->line, "its graphs differ, and a row holds only equal ones");
    }
    run_.reset();
    graphs_.clear();
  }

  Log& log_;
  std::optional<Sample> run_;
  std::vector<Columns> graphs_;
  bool next_is_starpu_ = false;
};

}  // namespace

void read_task_bench(Log& log) {
  TaskBenchReader reader(log);
  log.for_each_line([&](std::size_t number, std::string_view line) { reader.read(number, line); });
  reader.finish();
}

}  // namespace orrery::calibrate
