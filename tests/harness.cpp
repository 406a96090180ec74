#include "tests/harness.hpp"

#include "support/error.hpp"

namespace orrery::testing {

std::filesystem::path source_dir() { return ORRERY_SOURCE_DIR; }
std::filesystem::path build_dir() { return ORRERY_BUILD_DIR; }
std::filesystem::path shared_dir() { return source_dir().parent_path() / "shared"; }

ProcessResult run_orrery(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), (build_dir() / "orrery").string());
  return run_process({.arguments = std::move(arguments)});
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  ADD_FAILURE() << "the input was accepted";
  return "";
}

::testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << part << "' is not in:\n" << text;
}

}  // namespace orrery::testing
