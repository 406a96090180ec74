#pragma once

#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {

/// The rows that a command prints, which must succeed. Its words are between spaces.
inline nlohmann::json answer_to(const std::string& command) {
  const ProcessResult result = run_orrery(split(command + " --format json", ' '));
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  return nlohmann::json::parse(result.output);
}

}  // namespace orrery::testing
