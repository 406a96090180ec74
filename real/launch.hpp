#pragma once

#include <cstddef>
#include <span>

#include "scenarios/forms/call.hpp"

namespace orrery::real {

using scenarios::Call;
using scenarios::Handle;

/// A buffer in a device's own memory, aligned to 8 bytes or more. Null if it has no bytes.
struct Operand {
  std::byte* data = nullptr;
  long bytes = 0;
  Handle handle = 0;

  template <class Value>
  Value* as() const {
    return reinterpret_cast<Value*>(data);
  }
};

/// The work that a device can be given.
struct Launch {
  Call call;
  /// The list is in ordinary memory, and is needed only until the launch returns.
  std::span<const Operand> operands{};
};

}  // namespace orrery::real
