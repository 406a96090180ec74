#pragma once

#include <optional>
#include <string>

#include "model/costs/parameters.hpp"

namespace orrery::model {

/// A warning if a parameter in a model file, which users may edit, will not have the effect that it
/// seems to have.
std::optional<std::string> doubt_about(const Parameter& parameter);

}  // namespace orrery::model
