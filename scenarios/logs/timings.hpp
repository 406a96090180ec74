#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenarios/table/run_table.hpp"

namespace orrery::scenarios {

/// A table for each file, be it a run table, sacct's output or a program's log. Throws InputError
/// if the files are of different kinds, or if logs or jobs are of different problems.
std::vector<RunTable> read_timings(std::span<const std::string> files,
                                   std::span<const std::string> pattern_files,
                                   const TimingOptions& options,
                                   std::span<const std::string_view> platform_keys);

}  // namespace orrery::scenarios
