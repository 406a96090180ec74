#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "support/process.hpp"

namespace orrery::testing {

/// Runs a shell script in `folder`, with the `orrery` in `program_folder`, until a command fails.
ProcessResult run_script(const std::string& script, const std::filesystem::path& folder,
                         const std::filesystem::path& program_folder);

/// The text that the pattern's first group matches, wherever it occurs.
std::set<std::string> matches(const std::string& text, const char* pattern);

/// The flags that each command's --help lists, by its words with hyphens between them.
std::map<std::string, std::set<std::string>> flags_by_command();

/// Runs each block of commands in a page of the manual, in a new folder and with the `orrery` in
/// `program_folder`. The output must have every line of the text block that follows. Each block
/// starts with the commands in `preamble`.
void expect_true_tutorial(const std::filesystem::path& page,
                          const std::filesystem::path& program_folder,
                          const std::string& preamble = "");

/// Whether `mpicc` and `mpirun` are installed, which the recording tutorial needs.
bool has_mpi_tools();

}  // namespace orrery::testing
