#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace orrery::scenarios {

/// Removes the first line from the text, and returns it without its end, whichever system wrote it.
std::string_view take_line(std::string_view& text);

/// Calls `on_record` with each record's first line number and its fields, until it returns false.
/// Throws InputError at a quote that is never closed.
void read_csv(std::string_view text, char separator, const std::string& file_name,
              const std::function<bool(std::size_t, std::span<const std::string>)>& on_record);

/// One record with its line end. Text that a spreadsheet would run as a formula gets a leading
/// apostrophe, which `read_csv` removes.
std::string csv_line(std::span<const std::string> fields, char separator = ',');

}  // namespace orrery::scenarios
