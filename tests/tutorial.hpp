#pragma once

#include <filesystem>

namespace orrery::testing {

/// Runs each block of commands in a page of the manual, in a new folder and with the `orrery` in
/// `program_folder`. The output must have every line of the text block that follows.
void expect_true_tutorial(const std::filesystem::path& page,
                          const std::filesystem::path& program_folder);

/// Whether `mpicc` and `mpirun` are installed, which the recording tutorial needs.
bool has_mpi_tools();

}  // namespace orrery::testing
