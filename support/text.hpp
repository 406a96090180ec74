#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace orrery {

std::string_view trimmed(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);

/// A name as Orrery spells it: lower case, with underscores for spaces and hyphens.
std::string normalized_name(std::string_view typed);

/// The same without underscores, so that nBody, N-body and nbody compare equal.
std::string bare_name(std::string_view typed);

/// The number if the whole text is one, in the C locale. May be infinite or NaN.
std::optional<double> to_number(std::string_view text);

/// Splits KEY=VALUE. Throws InputError without the equals sign.
std::pair<std::string, std::string> split_setting(std::string_view setting);

/// The known name of which `typed` is most likely a typo.
std::optional<std::string_view> closest_name(std::string_view typed,
                                             std::span<const std::string_view> known);

/// The remedy for an unknown name: "did you mean 'x'?", or else the choices.
std::string suggestion(std::string_view typed, std::span<const std::string_view> known);

}  // namespace orrery
