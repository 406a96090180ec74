#pragma once

#include <string>

#include "calibrate/campaign/selftest.hpp"

namespace orrery::cli {

/// One line for the finding, and another for its remedy if it has one.
std::string finding_text(const calibrate::Finding& finding);

}  // namespace orrery::cli
