#pragma once

#include <map>
#include <optional>

#include "scenarios/tasks/rec_file.hpp"
#include "scenarios/tasks/trace.hpp"

// What StarPU's files and Orrery's own have in common.

namespace orrery::tasks {

inline constexpr long max_datum_bytes = 1L << 40;

/// Fills a trace, within its limits.
class TraceBuilder {
 public:
  explicit TraceBuilder(const std::string& name) : trace{name} {}

  Index add(Entry entry);
  Index codelet_named(std::string_view name);

  Trace trace;

 private:
  std::map<std::string, Index, std::less<>> codelets_;
};

/// The record's `Modes`, one for each of the data. Scratch space is left out, and a datum that is
/// named twice gets the stronger use.
std::vector<Operand> operands_of(const Record& record, const std::vector<Index>& data);

int priority_of(const Record& record);
std::vector<long> coordinates_of(const Record& record);

}  // namespace orrery::tasks
