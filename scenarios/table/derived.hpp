#pragma once

#include <type_traits>

#include "scenarios/applications/catalogue.hpp"

namespace orrery::scenarios {

/// Caches the result of `make` until the catalogue changes. Each lambda has a cache in each thread.
template <class Make>
const auto& derived_from_applications(Make make) {
  thread_local std::invoke_result_t<Make> value = make();
  thread_local Catalogue made_for = Catalogue::in_use();
  if (made_for != Catalogue::in_use()) {
    value = make();
    made_for = Catalogue::in_use();
  }
  return value;
}

}  // namespace orrery::scenarios
