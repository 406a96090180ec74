#pragma once

#include "scenarios/recording/recording.hpp"

namespace orrery::calibrate::infer {

/// Whether NCCL or MPI is given the memory of a GPU.
bool sends_from_gpus(const recording::Recording& recording);

/// The keys of an application file that say on what a recording ran. It adds its caveats.
std::string setting_text(const recording::Recording& recording, scenarios::Library library,
                         std::vector<std::string>& caveats);

}  // namespace orrery::calibrate::infer
