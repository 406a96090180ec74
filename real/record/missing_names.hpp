#pragma once

namespace orrery::recorder {

/// The recorder is loaded before the program's MPI is known, so it exports names which that MPI may
/// lack. A portable program, such as mpi4py, calls each name that it finds. This takes those names
/// back: from later look-ups, and from the weak references that are bound already.
void withdraw_missing_names();

}  // namespace orrery::recorder
