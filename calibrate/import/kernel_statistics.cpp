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

struct KernelTime {
  std::size_t line = 0;
  std::string name;
  double total_seconds = 0;
  double mean_seconds = 0;
};

/// The character that follows "Name" in the header, or 0 if the log has no such header.
char separator_of(const Log& log) {
  char separator = 0;
  log.for_each_line([&](std::size_t, std::string_view line) {
    const std::size_t first = line.find_first_of(",;\t");
    if (separator != 0 || first == line.npos) return;
    if (normalized_name(line).find("totaldurationns") != line.npos) separator = line[first];
  });
  return separator;
}

std::vector<KernelTime> kernel_times(Log& log, char separator) {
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
    if (record.size() < header.size()) {
      log.skip(line, "the kernel's row is truncated");
      return true;
    }
    const auto cell = [&](const char* name) {
      return trimmed(record[std::ranges::find(header, name) - header.begin()]);
    };
    at_line(log.file_name(), line, [&] {
      const double total = scenarios::parse_real("TotalDurationNs", cell("totaldurationns")) / 1e9;
      const long calls = scenarios::parse_count("Calls", cell("calls"), 1, 1L << 40);
      kernels.push_back(
          {line, std::string(cell("name")), total, total / static_cast<double>(calls)});
    });
    return true;
  });
  return kernels;
}

}  // namespace

void read_kernel_statistics(Log& log, const std::string& kernel_name) {
  const char separator = separator_of(log);
  if (separator == 0) return;
  const std::vector<KernelTime> kernels = kernel_times(log, separator);
  if (kernels.empty()) return;
  const KernelTime* chosen = nullptr;
  for (const KernelTime& kernel : kernels) {
    if (kernel.name.find(kernel_name) == std::string::npos) continue;
    if (chosen == nullptr || kernel.total_seconds > chosen->total_seconds) chosen = &kernel;
  }
  if (chosen == nullptr) {
    throw InputError(log.file_name(), kernels.front().line,
                     fmt::format("no kernel's name holds '{}'; give --kernel-name a part of one, "
                                 "such as '{:.60}'",
                                 kernel_name, kernels.front().name));
  }
  // The profiler's tables of API calls and of copies have the same columns.
  if (kernel_name.empty() && chosen->name.find('(') == std::string::npos &&
      (chosen->name.starts_with("hip") || chosen->name.starts_with("hsa_") ||
       chosen->name.starts_with("MEMORY_COPY"))) {
    throw InputError(log.file_name(), chosen->line,
                     fmt::format("'{:.60}' is not a kernel; import the file that ends in "
                                 "kernel_stats.csv",
                                 chosen->name));
  }
  for (const KernelTime& kernel : kernels) {
    if (&kernel == chosen) continue;
    log.skip(kernel.line, fmt::format("'{:.60}' is taken as the force kernel; --kernel-name picks "
                                      "another",
                                      chosen->name));
  }
  log.add({chosen->line, {{"workload", "force_kernel"}, {"device", "gpu"}}, chosen->mean_seconds});
}

}  // namespace orrery::calibrate
