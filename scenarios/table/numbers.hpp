#pragma once

#include <optional>
#include <string_view>

// Numbers as people and spreadsheets type them. `what` names the column in an InputError.

namespace orrery::scenarios {

/// Takes 1048576, 1,048,576, 1 048 576, 1048576.0, 1e6 and 2^20.
long parse_count(std::string_view what, std::string_view text, long lowest, long highest);

/// Takes 0.25, 0,25, 2.5e-1, 25% and 1,234.5. Refuses 1,234 unless the comma is known to be the
/// decimal mark.
double parse_real(std::string_view what, std::string_view text, bool decimal_comma = false);

/// The length of a unit of time such as "ms", "min" or "hours".
std::optional<double> seconds_in_unit(std::string_view unit);

/// Takes a number of `unit_seconds`, one with units such as "250 ms" or "1m23.4s", hh:mm:ss, and
/// Slurm's d-hh:mm:ss and mm:ss. Where the unit is an hour, 1:30 is an hour and a half.
double parse_seconds(std::string_view what, std::string_view text, double unit_seconds = 1,
                     bool decimal_comma = false);

/// Throws InputError if a file of this `kind` states a format that this release cannot read.
void check_format(std::string_view kind, std::string_view stated, long newest);

/// Whether `mark` could be a thousands separator in this number, as in 1,234 or 12.500.
bool could_be_thousands(std::string_view text, char mark);

}  // namespace orrery::scenarios
