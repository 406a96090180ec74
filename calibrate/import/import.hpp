#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/table/run_table.hpp"

namespace orrery::calibrate {

inline constexpr std::size_t max_log_bytes = std::size_t{64} << 20;

struct ImportOptions {
  /// Values that the log does not give, keyed by run-table column.
  std::map<std::string, std::string> columns{};
  /// Part of the force kernel's name in a profile. By default, the kernel that took longest.
  std::string kernel_name{};
};

struct Imported {
  std::vector<scenarios::Measurement> measurements;
  /// What was skipped and what was assumed.
  std::vector<std::string> warnings;
};

/// Reads every complete result of Task Bench, OSU, IMB, nccl-tests, rccl-tests, rocprofv3 or nsys
/// in the text, ignoring other output between them. Throws InputError if an option is missing.
Imported import_log(std::string_view text, const std::string& file_name,
                    const ImportOptions& options);

}  // namespace orrery::calibrate
