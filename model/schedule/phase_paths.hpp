#pragma once

#include <functional>

#include "model/schedule/critical_path.hpp"

namespace orrery::model {

/// One rank's stay in a phase, from the end of one operation to the end of another.
struct PhaseSpan {
  Op from;
  Op to;
  int phase;
  std::int32_t step;
  std::int32_t rank;
};

/// For each phase, the sum of its spans, each with its weight. A span is the critical path to
/// its end minus the path to its start, so a term is negative if it makes ranks wait less.
std::vector<CriticalPath> phase_paths(std::span<const PhaseSpan> spans, std::size_t phases,
                                      const std::function<double(const PhaseSpan&)>& weight_of,
                                      const Schedule& schedule, const Execution& execution);

}  // namespace orrery::model
