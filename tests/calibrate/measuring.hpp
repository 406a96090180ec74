#pragma once

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/table/run_table.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Measure : public ::testing::Test {
 protected:
  /// A graph of one sleeping task for each of these microseconds.
  Words sleeps(const std::string& iterations, int repetitions = 1) const {
    const std::string scenario = folder_.write(
        "a scenario.toml", fmt::format("workload = 'taskgraph'\nkernel = 'sleep'\nwidth = 1\n"
                                       "steps = 1\nrepetitions = {}\niterations = [{}]\n",
                                       repetitions, iterations));
    return {"measure", scenario, "--out", table_};
  }

  /// Stands in for launcher and program: prints a result for each request, by `each`. That may call
  /// `result SECONDS [KEY=VALUE]`.
  Words mock_launcher(const std::string& each) const {
    const std::string script =
        folder_.write("launcher",
                      "result() { printf 'orrery-1\\tline=result\\tseconds=%s\\tsetup_seconds=0\\t"
                      "tasks=1\\tmessages=0\\tmessage_bytes=0\\t%s\\n' \"$1\" \"$2\"; }\n"
                      "for word; do case $word in iterations=*) n=${word#*=}; " +
                          each + ";; esac; done\n");
    return {"--launcher", "sh " + script + " {program}"};
  }

  std::map<long, int> rows_by_iterations() const {
    std::map<long, int> rows;
    for (const auto& row : scenarios::read_run_table(table_).rows)
      ++rows[row.run[scenarios::arguments::iterations]];
    return rows;
  }

  /// That column of every row.
  Words cells(const std::string& column) const {
    const auto table = scenarios::read_run_table(table_, scenarios::Cells::keep);
    const auto index = std::ranges::find(table.columns, column) - table.columns.begin();
    Words found;
    for (const auto& row : table.rows) found.push_back(row.cells.at(index));
    return found;
  }

  static Words orrery_under_timeout(const std::string& signal, double seconds) {
    return {"timeout", "--foreground",          "--preserve-status",   "-s",
            signal,    std::to_string(seconds), build_dir() / "orrery"};
  }

  TemporaryFolder folder_;
  std::string table_ = folder_ / "runs.csv";
};

}  // namespace orrery::testing
