#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "scenarios/logs/patterns.hpp"
#include "scenarios/table/run_table.hpp"

namespace orrery::scenarios {

/// A row of the implied application for each complete run in a program's log, and a warning for
/// each other run. The rows have all the log's phases, whether or not the application names them.
/// Nothing if the text is no log of these programs.
std::optional<RunTable> parse_program_log(std::string_view text, const std::string& file_name,
                                          std::span<const ProgramPatterns> programs,
                                          const TimingOptions& options);

}  // namespace orrery::scenarios
