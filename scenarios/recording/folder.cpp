#include <algorithm>
#include <cstring>
#include <fstream>

#include <nlohmann/json.hpp>

#include "scenarios/recording/otf2.hpp"
#include "scenarios/recording/recording.hpp"
#include "scenarios/table/numbers.hpp"
#include "scenarios/tasks/format.hpp"
#include "support/files.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::recording {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_note_bytes = std::size_t{4} << 20;

std::string last_activity(const fs::path& file) {
  Activity activity{};
  if (!std::ifstream(file).read(reinterpret_cast<char*>(&activity), sizeof activity)) return "";
  std::string function(activity.function.begin(), std::ranges::find(activity.function, '\0'));
  std::erase_if(function, [](char letter) { return letter < '0' || letter > 'z'; });
  if (activity.is_inside == 0) return "was computing after " + function;
  return fmt::format("was stuck in {}{}{}", function,
                     activity.peer == none ? "" : fmt::format(" with rank {}", activity.peer),
                     activity.tag == none ? "" : fmt::format(", tag {}", activity.tag));
}

/// Finds the single OTF2 anchor file in a folder such as Score-P writes.
std::optional<fs::path> anchor_in(const fs::path& folder) {
  std::vector<fs::path> anchors;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (entry.path().extension() == ".otf2") anchors.push_back(entry.path());
  }
  require(anchors.size() <= 1, "{} holds several OTF2 traces; name the .otf2 file of one",
          folder.string());
  return anchors.empty() ? std::nullopt : std::optional(anchors.front());
}

}  // namespace

std::string manifest_text(const Manifest& manifest) {
  const nlohmann::ordered_json document{{"format", recording_format},
                                        {"run", manifest.run},
                                        {"command", manifest.command},
                                        {"sizes", manifest.sizes}};
  return document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

Manifest parse_manifest(std::string_view text, const std::string& file_name) {
  try {
    const nlohmann::json document = nlohmann::json::parse(text);
    at_line(file_name, 1, [&] {
      scenarios::check_format("recording", fmt::to_string(document.at("format").get<double>()),
                              recording_format);
    });
    Manifest manifest;
    document.at("run").get_to(manifest.run);
    document.at("command").get_to(manifest.command);
    document.at("sizes").get_to(manifest.sizes);
    return manifest;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("{} is empty, cut or damaged ({}); copy it or record it again",
                                 file_name, error.what()));
  }
}

Recording read_recording(const fs::path& path, Events events) {
  std::error_code unreadable;
  require(fs::exists(path, unreadable),
          "{} does not exist; give the folder that orrery record wrote", path.string());
  const fs::path manifest_file = path / manifest_name;
  if (!fs::exists(manifest_file, unreadable)) {
    const std::optional<fs::path> anchor = path.extension() == ".otf2" ? path : anchor_in(path);
    require(anchor.has_value(),
            "{} is {}: it has no {}; give the folder that orrery record wrote, an OTF2 trace or a "
            "tasks.rec",
            path.string(), fs::is_empty(path, unreadable) ? "empty" : "not a recording",
            manifest_name);
    return parse_ranks(anchor->string(), convert_otf2(*anchor));
  }
  const Manifest manifest =
      parse_manifest(read_file(manifest_file, max_note_bytes), manifest_file.string());
  const auto holds = [&](const char* extension) {
    return std::ranges::any_of(fs::directory_iterator(path),
                               [&](const fs::path& file) { return file.extension() == extension; });
  };
  require(!holds(tasks::tasks_extension),
          "{0} is a task graph, which needs no inferring; use orrery predict --recording {0} --set "
          "nodes=...",
          path.string());
  if (fs::exists(path / refusal_name)) {
    throw InputError(fmt::format("{} is incomplete: {}", path.string(),
                                 trimmed(read_file(path / refusal_name, max_note_bytes))));
  }
  require(holds(".calls"),
          "{} is empty, since no process got through MPI_Init, made a communicator of NCCL or "
          "submitted a task with the "
          "recorder loaded; the program must link those libraries dynamically, and the launcher "
          "must pass LD_PRELOAD on",
          path.string());
  const RankFiles files{[&](long rank) -> std::unique_ptr<std::istream> {
                          if (!fs::is_regular_file(path / calls_name(rank))) return nullptr;
                          auto file = std::make_unique<std::ifstream>(path / calls_name(rank),
                                                                      std::ios::binary);
                          require(file->is_open(), "cannot read {}: {}",
                                  (path / calls_name(rank)).string(), std::strerror(errno));
                          return file;
                        },
                        [&](long rank) { return last_activity(path / activity_name(rank)); }};
  return read_ranks(path.string(), manifest, files, events);
}

}  // namespace orrery::recording
