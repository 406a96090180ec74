#pragma once

#include <cmath>

#include "scenarios/described/in_use.hpp"
#include "scenarios/table/pooling.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace orrery::fuzzing {

/// Makes an application with the size `size` the workload of rows that name none.
inline void imply_application() {
  if (!scenarios::applications_in_use().empty()) return;
  scenarios::use_applications({scenarios::parse_application(
      "name = 'code'\n[sizes]\nsize = 1.5\n[[phase]]\nname = 'work'\nwork = 1\n", "code.toml")});
}

inline void check_rows(const scenarios::RunTable& table) {
  for (const scenarios::Row& row : table.rows) {
    const double seconds = row.seconds.value_or(1);
    require(seconds > 0 && std::isfinite(seconds), "a time is positive");
    require(row.labels.size() == table.label_columns.size(), "a row has each label");
    require(scenarios::from_settings(to_settings(row.run)) == row.run, "a run reads back");
    for (const auto& [name, phase_seconds] : row.phase_seconds)
      require(phase_seconds >= 0 && std::isfinite(phase_seconds), "a phase's time is one");
  }
  accepted([&] {
    scenarios::refuse_mixed_labels({&table, 1});
    return true;
  });
}

}  // namespace orrery::fuzzing
