#include <algorithm>

#include "scenarios/recording/recording.hpp"
#include "scenarios/tasks/format.hpp"
#include "scenarios/tasks/readers.hpp"
#include "support/files.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::tasks {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_file_bytes = std::size_t{1} << 30;

std::optional<RecFile> file_at(const fs::path& path) {
  std::error_code unreadable;
  if (!fs::exists(path, unreadable)) return std::nullopt;
  return RecFile{path, read_file(path, max_file_bytes)};
}

}  // namespace

std::optional<Trace> read_trace(const fs::path& path) {
  const std::optional<RecFile> manifest = file_at(path / recording::manifest_name);
  if (!manifest) {
    const fs::path file =
        normalized_name(path.extension().string()) == ".rec" ? path : path / "tasks.rec";
    std::optional<RecFile> tasks = file_at(file);
    if (!tasks) return std::nullopt;
    return parse_starpu_files({std::move(*tasks), file_at(file.parent_path() / "data.rec"),
                               file_at(file.parent_path() / "comms.rec")});
  }
  std::vector<RecFile> processes;
  std::error_code unreadable;
  for (const fs::path& file : fs::directory_iterator(path, unreadable)) {
    if (file.extension() == tasks_extension)
      processes.push_back({file, read_file(file, max_file_bytes)});
  }
  if (processes.empty()) return std::nullopt;
  std::ranges::sort(processes, {}, &RecFile::name);
  return parse_recorded(path, recording::parse_manifest(manifest->text, manifest->name).run,
                        processes);
}

}  // namespace orrery::tasks
