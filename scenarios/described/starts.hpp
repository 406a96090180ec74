#pragma once

#include <span>
#include <string_view>

namespace orrery::scenarios {

/// A commented application file to start from: one of those in starts/.
struct Start {
  std::string_view kind;
  std::string_view text;
};

std::span<const Start> application_starts();

}  // namespace orrery::scenarios
