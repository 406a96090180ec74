#include "support/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include <fmt/format.h>

#include "support/error.hpp"

namespace orrery {

namespace fs = std::filesystem;

long checked(long result, const std::string& action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot " + action);
  return result;
}

void Descriptor::close() {
  if (number_ >= 0) ::close(number_);
  number_ = -1;
}

void Descriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const long written = TEMP_FAILURE_RETRY(::write(number_, bytes.data(), bytes.size()));
    bytes.remove_prefix(checked(written, "write"));
  }
}

bool Descriptor::read_some(std::string& bytes) const {
  std::array<char, 1 << 16> block;
  const long count = TEMP_FAILURE_RETRY(::read(number_, block.data(), block.size()));
  bytes.append(block.data(), checked(count, "read"));
  return count > 0;
}

std::string read_file(const fs::path& path, std::size_t limit_bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.number() < 0 || fs::is_directory(path)) {
    throw InputError(fmt::format("cannot read {}: {}; check the path", path.string(),
                                 std::strerror(file.number() < 0 ? errno : EISDIR)));
  }
  const std::size_t stated_bytes = fs::is_regular_file(path) ? fs::file_size(path) : 0;
  std::string content;
  while (stated_bytes <= limit_bytes && content.size() <= limit_bytes) {
    if (!file.read_some(content)) return content;
  }
  throw InputError(fmt::format("{} is larger than the limit of {} KiB; split it, or check the path",
                               path.string(), limit_bytes >> 10));
}

void write_file(const fs::path& path, std::string_view content) {
  // Renaming onto a device or a pipe would replace it.
  const bool in_place = fs::exists(path) && !fs::is_regular_file(path);
  const fs::path target = in_place ? path : fs::weakly_canonical(fs::absolute(path));
  const fs::path draft =
      in_place ? target : fs::path(fmt::format("{}.{}.tmp", target.string(), ::getpid()));
  std::error_code shown_by_open;
  fs::create_directories(target.parent_path(), shown_by_open);
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.number() < 0) {
    throw InputError(fmt::format("cannot write {}: {}; choose another path", path.string(),
                                 std::strerror(errno)));
  }
  if (in_place) return file.write_all(content);
  try {
    file.write_all(content);
    checked(::fsync(file.number()), "write " + path.string());
    if (fs::exists(target)) fs::permissions(draft, fs::status(target).permissions());
    fs::rename(draft, target);
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
}

void refuse_overwriting(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code one_is_missing;
    if (!fs::equivalent(output, input, one_is_missing)) continue;
    throw InputError(output + " is an input too, and would be lost; write to another file");
  }
}

TemporaryFolder::TemporaryFolder() {
  std::string name = (fs::temp_directory_path() / "orrery-XXXXXX").string();
  checked(::mkdtemp(name.data()) == nullptr ? -1 : 0, "make a temporary folder");
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view content) const {
  write_file(path_ / name, content);
  return *this / name;
}

}  // namespace orrery
