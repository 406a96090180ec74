#pragma once

#include "scenarios/recording/format.hpp"

namespace orrery::recorder {

/// Starts a recording that lasts until the process exits, unless one has been started before. The
/// header needs its rank, ranks, library and version.
void start_without_mpi(recording::Header header);

}  // namespace orrery::recorder
