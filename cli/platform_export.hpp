#pragma once

#include "cli/command.hpp"

namespace orrery::cli {

/// Sets `command` up as `orrery platform export`.
void add_platform_export(Command command);

}  // namespace orrery::cli
