#pragma once

#include <cstdint>
#include <filesystem>

// Finds what came with Orrery, in a build tree or under any prefix, wherever that has been moved.

namespace orrery {

std::filesystem::path running_program();

/// `relative`, such as libexec/orrery, in the tree that `binary` is part of.
std::filesystem::path installed_path(const std::filesystem::path& relative,
                                     const std::filesystem::path& binary = running_program());

enum class Shipped : std::uint8_t { platform, scenario, model };

/// `typed` itself, unless it is a bare name such as "mi210" that no file has: then the example of
/// that name. Throws an InputError that lists the examples if there is none.
std::filesystem::path file_or_shipped(const std::filesystem::path& typed, Shipped kind,
                                      const std::filesystem::path& binary = running_program());

}  // namespace orrery
