#pragma once

#include <type_traits>

#include "scenarios/applications/application.hpp"

namespace orrery::scenarios {

/// Caches the result of `make` until the applications change. Each lambda has its own cache.
template <class Make>
const auto& derived_from_applications(Make make) {
  static std::invoke_result_t<Make> value = make();
  static long version = applications_version();
  if (version != applications_version()) {
    value = make();
    version = applications_version();
  }
  return value;
}

}  // namespace orrery::scenarios
