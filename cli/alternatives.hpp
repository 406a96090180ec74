#pragma once

#include <string>
#include <vector>

namespace orrery::cli {

/// One platform with one value for each of its settings.
struct Alternative {
  /// By what sets it apart from the others.
  std::string name{};
  /// Empty for the model's own.
  std::string platform_file{};
  /// KEY=VALUE, in the order in which they were given.
  std::vector<std::string> platform_settings{};
  /// The same for the runs, where lists are still sweeps.
  std::vector<std::string> run_settings{};

  std::string platform_name() const {
    return platform_file.empty() ? "the model's" : platform_file;
  }
};

inline constexpr std::size_t max_alternatives = 100;

/// Each platform with each combination of the values that are listed for its settings; the last
/// list varies fastest. Refuses a setting that is given twice.
std::vector<Alternative> alternatives_of(const std::vector<std::string>& platform_files,
                                         const std::vector<std::string>& settings);

/// One for each value of the last list among its run settings, which is that of nodes only if there
/// is no other. Without a list, it stays alone.
std::vector<Alternative> split_by_runs(const Alternative& alternative);

}  // namespace orrery::cli
