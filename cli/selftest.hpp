#pragma once

#include <string>

#include "calibrate/campaign/selftest.hpp"

namespace orrery::cli {

/// A line, and another for its remedy.
std::string finding_text(const calibrate::Finding& finding);

}  // namespace orrery::cli
