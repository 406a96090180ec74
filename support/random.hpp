#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace orrery {

/// Well-mixed bits that depend on the words alone, so that any process can draw the same value
/// without a shared generator. The mixing is SplitMix64's finaliser.
inline std::uint64_t hashed(std::initializer_list<long> words) {
  std::uint64_t bits = 0;
  for (const long word : words) {
    bits += static_cast<std::uint64_t>(word) + 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    bits ^= bits >> 31;
  }
  return bits;
}

/// The same for a name.
inline std::uint64_t hashed_text(std::string_view text) {
  std::uint64_t bits = 0;
  for (const char letter : text)
    bits = hashed({static_cast<long>(bits), static_cast<unsigned char>(letter)});
  return bits;
}

/// The same as a number in [0, 1).
inline double hashed_fraction(std::initializer_list<long> words) {
  return static_cast<double>(hashed(words) >> 11) * 0x1p-53;
}

}  // namespace orrery
