#pragma once

#include <span>

#include "scenarios/table/run_table.hpp"

// Rows with equal runs count as repetitions. These throw InputError where they plainly are not.

namespace orrery::scenarios {

/// For times in different units of work, and for logs of different programs.
void refuse_mixed_kinds(std::span<const RunTable> tables);

/// For jobs of different names, logs of different inputs, and rows whose time depends on a label.
void refuse_mixed_labels(std::span<const RunTable> tables);

}  // namespace orrery::scenarios
