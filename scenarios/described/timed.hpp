#pragma once

#include "scenarios/names.hpp"

namespace orrery::scenarios {

/// What the `seconds` of a described application's run cover. Ranks that share cores can still time
/// their computing, although the whole run's time is then meaningless.
enum class Timed : std::uint8_t { all, computing };

template <>
inline constexpr auto names<Timed> = name_list("all", "computing");

namespace arguments {
inline constexpr auto timed = choice_argument<Timed>("timed");
}  // namespace arguments

}  // namespace orrery::scenarios
