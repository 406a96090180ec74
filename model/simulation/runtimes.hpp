#pragma once

#include "model/schedule/job.hpp"

namespace orrery::model {

/// Makes the run's form, with `steps` of the run's steps and `rounds` of its rounds, and has its
/// runtime's lowering fill the job's schedule.
void lower(Job& job, long steps, long rounds);

/// The number of processors that the run gives work to.
long devices_in_use(const Job& job);

}  // namespace orrery::model
