#pragma once

#include <string>
#include <string_view>
#include <vector>

// Numbers and lists inside sentences.

namespace orrery {

/// Such as "1 node" or "1,024 nodes".
std::string counted(long count, std::string_view noun);

/// Formats to `digits` significant digits, with thousands separators, and without an exponent
/// unless the number is tiny or huge: 0.00123, 45.6, 78,900, 1.2e-9.
std::string rounded(double value, int digits = 3);

/// Such as "a, b and c".
std::string listed(const std::vector<std::string>& items);

}  // namespace orrery
