#include "support/outputs.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>
#include <boost/crc.hpp>

#include "support/files.hpp"
#include "support/require.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view checksum_label = blank_checksum.substr(0, blank_checksum.rfind('-') + 1);

/// A larger file is of no kind that Orrery replaces or adds to.
constexpr std::size_t most_compared_bytes = std::size_t{2} << 30;

bool is_edited(const std::string& text) {
  const std::size_t place = text.find(checksum_label);
  return place != std::string::npos &&
         text != sealed(std::string(text).replace(place, blank_checksum.size(), blank_checksum));
}

void require_writable(const fs::path& path) {
  std::error_code unseen;
  const fs::path file = fs::absolute(path);
  fs::path existing = file;
  while (!fs::exists(existing, unseen)) existing = existing.parent_path();
  require(fs::is_directory(existing) != (existing == file) && ::access(existing.c_str(), W_OK) == 0,
          "cannot write {}: it is read-only, a folder, or in no folder that you may write to; "
          "choose another path",
          path.string());
}

/// Why the file must be kept, or nothing.
std::string reason_to_keep(const fs::path& path, const FileKind& kind,
                           std::optional<std::string_view> content) {
  const std::size_t bytes = fs::file_size(path);
  if (bytes == 0 || (content && content->size() == bytes && read_file(path, bytes) == content))
    return "";
  if (!kind.is_remakable && !kind.is_extensible) return "may hold edits or measurements";
  const std::string text = bytes > most_compared_bytes ? "" : read_file(path, most_compared_bytes);
  if (kind.is_extensible)
    return kind.is_extensible(text) ? "" : fmt::format("is not {}", kind.noun);
  if (!kind.is_remakable(text)) return fmt::format("is not {} as Orrery wrote it", kind.noun);
  return is_edited(text) ? "has been edited" : "";
}

}  // namespace

std::string checksum_of(std::string_view text) {
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return fmt::format("{:08x}", crc.checksum());
}

std::string sealed(std::string text) {
  const std::string digits = checksum_of(text);
  return text.replace(text.find(blank_checksum) + checksum_label.size(), digits.size(), digits);
}

bool has_checksum(std::string_view text) {
  return text.find(checksum_label) != std::string_view::npos;
}

void Outputs::claim(const fs::path& path, const FileKind& kind,
                    std::optional<std::string_view> content) {
  require_writable(path);
  const bool exists = fs::exists(path);
  // A device or a pipe stores nothing.
  if (exists && !fs::is_regular_file(path)) return;
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  require(std::ranges::count(claimed_, target) == 0,
          "two outputs name the same file, {}; give each its own", path.string());
  claimed_.push_back(target);
  if (!exists || force_) return;
  const bool is_input = std::ranges::any_of(inputs_, [&](const std::string& input) {
    std::error_code missing;
    return fs::equivalent(path, input, missing);
  });
  const std::string reason = is_input ? "is an input too" : reason_to_keep(path, kind, content);
  require(reason.empty(),
          "{} exists already and {}; write to another file, or give --force to replace it",
          path.string(), reason);
}

void Outputs::write(const std::vector<OutputFile>& files) {
  for (const auto& [path, kind, content] : files) claim(path, kind, content);
  for (const auto& [path, kind, content] : files) write_file(path, content);
}

}  // namespace orrery
