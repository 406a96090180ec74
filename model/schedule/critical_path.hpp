#pragma once

#include "model/schedule/execute.hpp"

namespace orrery::model {

/// What a critical path is made of. Folding adds and subtracts these.
struct CriticalPath {
  double seconds = 0;
  std::array<double, part_names.size()> part_seconds{};
  /// By ParameterId.
  std::vector<double> parameter_seconds;
  Amounts amounts;

  void add(const Term& term);
  CriticalPath& add(const CriticalPath& other, double times);
};

/// Up to the last operation of the first `steps` steps.
CriticalPath critical_path_until(long steps, const Schedule& schedule, const Execution& execution);

}  // namespace orrery::model
