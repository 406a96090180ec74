#pragma once

#include <optional>
#include <string>

#include "model/costs/parameters.hpp"

namespace orrery::model {

/// Why a parameter in a model file, which users may edit, would not have the effect that it seems
/// to have.
std::optional<std::string> mistake_in(const Parameter& parameter);

}  // namespace orrery::model
