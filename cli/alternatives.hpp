#pragma once

#include <string>
#include <vector>

namespace orrery::cli {

/// One platform with one value for each of its settings.
struct Alternative {
  /// Names what sets it apart from the other alternatives.
  std::string name{};
  /// Empty for the model's own platform.
  std::string platform_file{};
  /// KEY=VALUE, in the order in which they were given.
  std::vector<std::string> platform_settings{};
  /// KEY=VALUE settings of the runs, in which lists remain sweeps.
  std::vector<std::string> run_settings{};

  std::string platform_name() const {
    return platform_file.empty() ? "the model's" : platform_file;
  }
};

/// Each platform with each combination of the values that are listed for its settings; the last
/// list varies fastest. Refuses a setting that is given twice.
std::vector<Alternative> alternatives_of(const std::vector<std::string>& platform_files,
                                         const std::vector<std::string>& settings);

/// One alternative for each value of the last list among its run settings. A list of nodes is used
/// only if there is no other. Without any list, returns the alternative itself.
std::vector<Alternative> split_by_runs(const Alternative& alternative);

}  // namespace orrery::cli
