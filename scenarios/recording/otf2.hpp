#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace orrery::recording {

/// Converts an OTF2 trace's MPI calls into the files that the ranks would have recorded. Throws
/// InputError, even where the OTF2 library crashes.
std::vector<std::string> convert_otf2(const std::filesystem::path& anchor);

}  // namespace orrery::recording
