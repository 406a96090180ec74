#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "scenarios/applications/application.hpp"

namespace orrery::scenarios {

struct RunTable;

/// The values that all of a model's fitted runs of a workload share. A question takes them for the
/// columns that it leaves out.
class SharedValues {
 public:
  SharedValues() = default;
  explicit SharedValues(std::span<const Run> fitted);

  /// The cores of a node of the question's platform, which a recording's ranks fill.
  NodeSize node{};

  /// The workload of a run that names none; null if it must name one.
  const Application* workload() const;

  /// Sets the columns that were not given, and returns them as KEY=VALUE.
  std::vector<std::string> fill(Run& run,
                                const std::function<bool(std::string_view)>& is_given) const;

  /// Writes the values that the rows took into their cells, and returns them as KEY=VALUE.
  std::set<std::string> show_in(RunTable& table) const;

 private:
  struct Workload {
    /// Only those that differ from the defaults, in the order of run_columns().
    std::vector<std::pair<std::string, std::string>> values;
    std::set<Runtime> runtimes;
  };

  std::map<std::string, Workload, std::less<>> workloads_;
};

/// Like `completed`, but an error also names the values that `fill` returned.
Run completed(Run run, const std::vector<std::string>& taken);

}  // namespace orrery::scenarios
