#pragma once

#include "scenarios/names.hpp"

namespace orrery::scenarios {

/// What the seconds of a described application's run hold. Ranks that share cores can still time
/// their computing, while the whole run's time means nothing there.
enum class Timed : std::uint8_t { all, computing };

template <>
inline constexpr auto names<Timed> = name_list("all", "computing");

namespace arguments {
inline constexpr auto timed = choice_argument<Timed>("timed");
}  // namespace arguments

}  // namespace orrery::scenarios
