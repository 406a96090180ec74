#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "support/files.hpp"
#include "support/process.hpp"

namespace orrery::testing {

std::filesystem::path source_dir();
std::filesystem::path build_dir();

/// Other people's measurements and samples, kept beside the repository. May be absent.
std::filesystem::path shared_dir();

/// Runs the built command.
ProcessResult run_orrery(std::vector<std::string> arguments);

/// The message of the InputError that `action` throws. Fails the test if it throws none.
std::string refusal(const std::function<void()>& action);

/// For EXPECT_TRUE: prints the text when it lacks the part.
::testing::AssertionResult contains(const std::string& text, const std::string& part);

}  // namespace orrery::testing

#define SKIP_WITHOUT_SHARED_DATA()                             \
  if (!std::filesystem::exists(orrery::testing::shared_dir())) \
  GTEST_SKIP() << "no outside data at " << orrery::testing::shared_dir()
