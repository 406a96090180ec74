#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace orrery {

/// Something that the user gave is wrong; the command exits with 2. The message says the cause,
/// then the remedy. Every other exception means exit 1.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  InputError(const std::string& file, std::size_t line, const std::string& message)
      : std::runtime_error(file + ":" + std::to_string(line) + ": " + message) {}
};

/// The message shown in place of std::bad_alloc's.
inline constexpr const char* out_of_memory =
    "out of memory; give fewer or smaller runs or files at once, or use a machine with more";

/// Runs `action`, and prefixes the file and line to any InputError that it throws.
template <class Action>
void at_line(const std::string& file, std::size_t line, const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    throw InputError(file, line, error.what());
  }
}

}  // namespace orrery
