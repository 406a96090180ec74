#pragma once

#include "model/schedule/execute.hpp"

namespace orrery::model {

/// What a critical path is made of. Folding adds and subtracts these.
struct CriticalPath {
  double seconds = 0;
  std::array<double, part_names.size()> part_seconds{};
  /// By ParameterId.
  std::vector<double> parameter_seconds{};
  Amounts amounts{};
  /// By ParameterId, on the path or not: see loads_until.
  std::vector<double> load_seconds{};

  /// A term leaves `seconds` as it is.
  void add(const Term& term, double times = 1);
  CriticalPath& add(const Cost& cost, double times = 1);
  CriticalPath& add(const CriticalPath& other, double times);
};

/// What an operation waited for last, on a path that runs through the whole spell for which a link
/// was busy.
inline Op predecessor_of(Op op, const Execution& execution) {
  const Op opener = execution.timings[op].link_opener;
  return execution.timings[opener == no_op ? op : opener].cause;
}

/// Adds the terms from that predecessor's end to the operation's own.
void add_terms(CriticalPath& path, Op op, double times, const Schedule& schedule,
               const Execution& execution);

/// Up to the last operation of the first `steps` steps.
CriticalPath critical_path_until(long steps, const Schedule& schedule, const Execution& execution);

}  // namespace orrery::model
