#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "support/error.hpp"

namespace orrery::fuzzing {

/// Each fuzzer defines it. Any exception that leaves it is a finding.
void check(const std::string& input);

/// What `read` gives, or nothing if it refuses the input as it should.
template <class Read>
auto accepted(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

}  // namespace orrery::fuzzing

// Each fuzzer is one source file, so this is defined once.
// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  orrery::fuzzing::check(std::string(bytes, bytes + size));
  return 0;
}
