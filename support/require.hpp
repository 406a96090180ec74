#pragma once

#include <fmt/format.h>

#include "support/error.hpp"

namespace orrery {

/// Throws InputError with this message unless the condition is true.
template <class... Values>
void require(bool holds, fmt::format_string<Values...> message, Values&&... values) {
  if (!holds) throw InputError(fmt::format(message, std::forward<Values>(values)...));
}

}  // namespace orrery
