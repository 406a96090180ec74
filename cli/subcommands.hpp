#pragma once

#include "cli/command.hpp"

namespace orrery::cli {

// Each is defined in the file of its name.

}  // namespace orrery::cli
