#pragma once

#include "cli/command.hpp"

namespace orrery::cli {

/// Makes `command` into `orrery platform export`.
void add_platform_export(Command command);

}  // namespace orrery::cli
