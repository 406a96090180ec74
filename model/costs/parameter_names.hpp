#pragma once

#include <optional>
#include <string>

#include "model/costs/parameters.hpp"

namespace orrery::model {

/// Why a parameter of a model file, which users may edit, will not do what it seems to. Nothing if
/// it will.
std::optional<std::string> doubt_about(const Parameter& parameter);

}  // namespace orrery::model
