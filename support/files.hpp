#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace orrery {

/// A whole file. Throws InputError if it is unreadable or larger than `limit_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t limit_bytes);

/// Replaces the file in one step, keeping its owner, its mode and any symbolic link to it, so that
/// a failure leaves the old content. Refuses a file that the user may not write. Makes missing
/// folders.
void write_file(const std::filesystem::path& path, std::string_view content);

/// A fresh folder that is removed with the object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(std::string_view name) const { return (path_ / name).string(); }

  /// Writes a file into the folder and returns its path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

/// An open file descriptor, closed with the object.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor() { close(); }
  Descriptor(Descriptor&& other) noexcept : number_(other.number_) { other.number_ = -1; }
  Descriptor& operator=(Descriptor&&) = delete;

  int number() const { return number_; }
  void close();
  void write_all(std::string_view bytes) const;

  /// Appends what one read gives. False at the end of the file.
  bool read_some(std::string& bytes) const;

 private:
  int number_;
};

/// Throws std::system_error from errno if a system call returned a negative number.
long checked(long result, const std::string& action);

}  // namespace orrery
