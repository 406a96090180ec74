#pragma once

#include <map>
#include <unordered_map>

#include "real/record/mpi_library.hpp"
#include "scenarios/recording/writer.hpp"

namespace orrery::recorder {

/// A function's name without its arguments and those of its templates.
std::string readable(const char* symbol);

/// Numbers the places from which the program calls MPI, by their call stacks.
class CallSites {
 public:
  /// The site of the call that this thread is in now. `frame` is the stack frame of its wrapper,
  /// or null if its callers do not matter.
  std::int32_t current(const char* function, const void* frame, recording::RankWriter& writer);

  struct NamedCode {
    Word end;
    std::string name;
  };

 private:
  /// Unwinding takes microseconds. A known stack is recognised in nanoseconds, by checking that its
  /// return addresses are still in the same stack slots.
  struct KnownStack {
    const char* function;
    std::vector<std::pair<const Word*, Word>> return_addresses;
    std::int32_t site;
  };

  std::unordered_map<const void*, std::vector<KnownStack>> by_frame_;
  std::unordered_map<std::uint64_t, std::int32_t> by_hash_;
  /// By their starts, the highest first.
  std::map<Word, NamedCode, std::greater<>> functions_;
};

}  // namespace orrery::recorder
