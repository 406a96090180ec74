#pragma once

#include "scenarios/names.hpp"

// Microbenchmarks that each time one cost of the machine. See docs/reference/run-table.md.

namespace orrery::scenarios {

namespace arguments {
inline constexpr Named<long> bytes{{.name = "bytes", .highest = 1L << 40, .role = Role::size}};
inline constexpr auto direction = choice_argument<Direction>("direction");
}  // namespace arguments

namespace applications {
const Application* pingpong();
const Application* stream();
const Application* two_way_stream();
const Application* message_rate();
const Application* flows();
const Application* launch();
const Application* copy();
}  // namespace applications

}  // namespace orrery::scenarios
