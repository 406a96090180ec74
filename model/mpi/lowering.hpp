#pragma once

#include "model/schedule/job.hpp"

namespace orrery::model::mpi {

/// Fills the job's schedule with all the program's steps.
/// A send counts as waiting for its receive to be posted, however short it is, so a program that
/// relies on MPI's buffers is refused as a deadlock, with an InputError that names the ranks.
void lower(Job& job, const scenarios::Program& program);

}  // namespace orrery::model::mpi
