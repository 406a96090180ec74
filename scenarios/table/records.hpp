#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// A table's text as cells, whether it is CSV, Markdown, or aligned with spaces.

namespace orrery::scenarios {

using Fields = std::span<const std::string>;

/// Takes a record's line number and its fields, and returns whether to go on.
using OnRecord = std::function<bool(std::size_t, Fields)>;

/// A header and its rows, which can be read more than once.
struct Records {
  std::vector<std::string> header;
  std::function<void(const OnRecord&)> for_each_row;
};

/// Visits the records that could be a header. A space as the separator means aligned columns.
void for_each_header(std::string_view text, char separator, const OnRecord& on_record);

/// Leaves out blank rows, comments, rules, fences and repeated headers. The text must outlive it.
Records records_of(std::string_view text, char separator, std::size_t header_line,
                   const std::string& file_name);

/// The field without its blanks, or nothing if the row ends before it.
std::string_view field_at(Fields fields, std::size_t index);

}  // namespace orrery::scenarios
