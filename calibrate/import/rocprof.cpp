#include <algorithm>

#include <fmt/format.h>

#include "calibrate/import/log.hpp"
#include "scenarios/table/csv.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

// The kernel_stats.csv of `rocprofv3 --kernel-trace --stats`.

namespace orrery::calibrate {
namespace {

/// The separator of the header line, or 0 if the log has no header with TotalDurationNs.
char separator_of(const Log& log) {
  char separator = 0;
  log.for_each_line([&](std::size_t, std::string_view line) {
    const std::size_t first = line.find_first_of(",;\t");
    if (separator != 0 || first == line.npos) return;
    if (normalized_name(line).find("totaldurationns") != line.npos) separator = line[first];
  });
  return separator;
}

}  // namespace

std::vector<KernelTime> read_rocprof_statistics(Log& log) {
  const char separator = separator_of(log);
  if (separator == 0) return {};
  std::vector<KernelTime> kernels;
  std::vector<std::string> header;
  scenarios::read_csv(log.text(), separator, log.file_name(), [&](std::size_t line, auto record) {
    if (header.empty()) {
      for (const std::string& name : record) header.push_back(normalized_name(name));
      for (const char* needed : {"name", "calls", "totaldurationns"}) {
        if (std::ranges::count(header, needed) == 0) header.clear();
      }
      return true;
    }
    if (std::ranges::all_of(record, [](const auto& cell) { return trimmed(cell).empty(); }))
      return true;
    // Several ranks' files may have been joined.
    if (std::ranges::equal(record, header, {}, normalized_name)) return true;
    if (record.size() < header.size()) {
      log.skip(line, "the kernel's row is truncated");
      return true;
    }
    const auto cell = [&](const char* name) {
      return trimmed(record[std::ranges::find(header, name) - header.begin()]);
    };
    const auto seconds = [&](const char* name) {
      const bool is_given = std::ranges::count(header, normalized_name(name)) > 0;
      return is_given ? scenarios::parse_real(name, cell(normalized_name(name).c_str())) / 1e9 : 0;
    };
    at_line(log.file_name(), line, [&] {
      kernels.push_back({.line = line,
                         .name = std::string(cell("name")),
                         .total_seconds = seconds("TotalDurationNs"),
                         .calls = static_cast<double>(
                             scenarios::parse_count("Calls", cell("calls"), 1, 1L << 40)),
                         .longest_seconds = seconds("MaxNs"),
                         .shortest_seconds = seconds("MinNs")});
    });
    return true;
  });
  return kernels;
}

}  // namespace orrery::calibrate
