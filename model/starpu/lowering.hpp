#pragma once

#include "model/schedule/job.hpp"

namespace orrery::model::starpu {

/// Fills the job's schedule with all the flow's steps. In a gather, `rounds` rounds represent all.
void lower(Job& job, const scenarios::TaskFlow& flow, long rounds);

}  // namespace orrery::model::starpu
