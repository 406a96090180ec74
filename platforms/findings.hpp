#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace orrery::platforms {

/// Collects what is wrong with one file, so that all of it is reported at once.
class Findings {
 public:
  explicit Findings(std::string file_name) : file_name_(std::move(file_name)) {}

  void problem(std::size_t line, std::string message);
  void warning(std::size_t line, std::string message);

  /// Runs `read`. If it throws InputError, records a problem of `subject` and returns false.
  bool attempt(std::size_t line, const std::string& subject, const std::function<void()>& read);

  /// Throws an InputError that lists the problems by line, if there are any.
  void throw_problems() const;
  std::vector<std::string> warnings() const;

 private:
  using Finding = std::pair<std::size_t, std::string>;

  std::vector<std::string> listed(std::vector<Finding> findings, std::size_t most) const;

  std::string file_name_;
  std::vector<Finding> problems_;
  std::vector<Finding> warnings_;
};

}  // namespace orrery::platforms
