#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The one rule for what a command may replace. See docs/reference/commands.md#existing-files.

namespace orrery {

struct FileKind {
  /// Such as "a model".
  std::string_view noun;
  /// Whether a text is of this kind, and can be made again. Empty for the kinds that people edit or
  /// that hold measurements, which only --force replaces.
  std::function<bool(std::string_view)> is_remakable{};
  /// For a kind that is only ever added to, which keeps any edits: whether a text is of it.
  std::function<bool(std::string_view)> is_extensible{};
};

/// What a writer puts into its text, wherever the format allows a remark, for `sealed` to fill in.
inline constexpr std::string_view blank_checksum = "orrery-checksum-00000000";

/// The text with its checksum in place of the first blank one, so that a later edit shows.
std::string sealed(std::string text);
bool has_checksum(std::string_view text);
std::string checksum_of(std::string_view text);

struct OutputFile {
  std::filesystem::path path;
  FileKind kind;
  std::string content;
};

/// The files that one command writes.
class Outputs {
 public:
  Outputs(std::vector<std::string> inputs, bool force)
      : inputs_(std::move(inputs)), force_(force) {}

  /// Throws InputError unless the file may be written. Call it before any long work. A file that
  /// already has this `content` loses nothing.
  void claim(const std::filesystem::path& path, const FileKind& kind,
             std::optional<std::string_view> content = std::nullopt);

  /// Claims all the files, and only then writes them.
  void write(const std::vector<OutputFile>& files);

 private:
  std::vector<std::string> inputs_;
  bool force_;
  std::vector<std::filesystem::path> claimed_;
};

}  // namespace orrery
