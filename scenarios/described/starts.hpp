#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace orrery::scenarios {

/// A commented application file to start from: one of those in starts/.
struct Start {
  std::string_view kind;
  std::string_view text;
};

std::span<const Start> application_starts();

/// Whose phases an application file has, whatever its sizes are. An edited start shares most of its
/// phases' names with one of the starts.
enum class Authorship : std::uint8_t { start, edited_start, own };

Authorship authorship_of(std::string_view text);

}  // namespace orrery::scenarios
