#pragma once

#include <filesystem>
#include <span>

#include "scenarios/tasks/rec_file.hpp"
#include "scenarios/tasks/trace.hpp"

// All of these throw InputError with the cause.

namespace orrery::tasks {

/// Reads a folder that `orrery record` wrote, or StarPU's tasks.rec or its folder. Returns nullopt
/// for anything else.
std::optional<Trace> read_trace(const std::filesystem::path& path);

/// The same for the contents of the recorder's files.
Trace parse_recorded(const std::string& name, const std::string& run,
                     std::span<const RecFile> processes);

/// What starpu_fxt_tool writes.
struct StarpuFiles {
  RecFile tasks;
  std::optional<RecFile> data{};
  std::optional<RecFile> comms{};
};

Trace parse_starpu_files(const StarpuFiles& files);

}  // namespace orrery::tasks
