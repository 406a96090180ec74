#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace orrery::model {

/// What a prediction rests on, from best to worst.
enum class Basis : std::uint8_t { fitted, extrapolated, assumed };
inline constexpr std::array<std::string_view, 3> basis_names{"fitted", "extrapolated", "assumed"};

inline std::string_view name_of(Basis basis) {
  return basis_names[static_cast<std::size_t>(basis)];
}

}  // namespace orrery::model
