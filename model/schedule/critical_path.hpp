#pragma once

#include "model/schedule/execute.hpp"

namespace orrery::model {

/// What a critical path is made of. Folding adds and subtracts these.
struct CriticalPath {
  double seconds = 0;
  std::array<double, part_names.size()> part_seconds{};
  /// Indexed by ParameterId.
  std::vector<double> parameter_seconds{};
  Amounts amounts{};
  /// Each parameter's load, whether on the path or not, by ParameterId. See loads_of.
  std::vector<double> load_seconds{};
  /// The time for which each scheduled worker computes, on the path or not.
  std::vector<double> worker_seconds{};

  /// Adding a term does not change `seconds`.
  void add(const Term& term, double times = 1);
  CriticalPath& add(const Cost& cost, double times = 1);
  CriticalPath& add(const CriticalPath& other, double times);
};

/// The operation before `op` on the critical path. For a transfer that ends a link's busy period,
/// the path runs through that whole period.
inline Op predecessor_of(Op op, const Execution& execution) {
  const Op opener = execution.timings[op].link_opener;
  return execution.timings[opener == no_op ? op : opener].cause;
}

/// Adds the terms from the end of that predecessor to the end of the operation.
void add_terms(CriticalPath& path, Op op, double times, const Schedule& schedule,
               const Execution& execution);

/// The sum of what each step adds to the critical path, times the step's weight.
CriticalPath critical_path(std::span<const double> weights, const Schedule& schedule,
                           const Execution& execution);

}  // namespace orrery::model
