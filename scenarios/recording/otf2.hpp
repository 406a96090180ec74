#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace orrery::recording {

/// The MPI calls of an OTF2 trace, as the file that each rank would have recorded. Throws
/// InputError, even where the OTF2 library crashes.
std::vector<std::string> convert_otf2(const std::filesystem::path& anchor);

}  // namespace orrery::recording
