#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/emulate/fitted_testbed.hpp"
#include "support/files.hpp"

namespace orrery::model::emulate {

/// Options of smpirun for the fitted eager limit, and against SimGrid's rescaling for TCP.
std::vector<std::string> protocol_options(long eager_limit_bytes);

/// Without one, SMPI's collectives are linear ones that no library uses.
std::string selector_option(scenarios::Library library);

/// One line a rank.
std::string host_file(const platforms::Platform& platform, long nodes, long ranks_per_node);

/// SMPI adds this to every message.
inline constexpr long envelope_bytes = 16;

/// Runs a copy of `program` for each rank, with the testbed's message costs. SimGrid can start
/// only once in a process, so call it inside run_forked.
void run_under_smpi(FittedTestbed& testbed, const std::filesystem::path& program,
                    const std::string& platform_xml, const TemporaryFolder& folder);

}  // namespace orrery::model::emulate
