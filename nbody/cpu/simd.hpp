#pragma once

#include "nbody/jobs.hpp"

namespace orrery::nbody {

/// On the calling thread, adds the sources' pull to the accelerations and, if the job has
/// reactions, the targets' pull to those. Ignores `accumulate` and `symmetric`.
void add_pulls(const ForceJob<float>& job);
void add_pulls(const ForceJob<double>& job);

}  // namespace orrery::nbody
