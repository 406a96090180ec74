#pragma once

#include <algorithm>
#include <string>

#include "scenarios/described/in_use.hpp"
#include "scenarios/described/starts.hpp"
#include "scenarios/table/columns.hpp"
#include "support/text.hpp"

namespace orrery::testing {

/// An application file that is in use for as long as the object lasts.
class InUse {
 public:
  explicit InUse(std::string_view text)
      : application_(scenarios::parse_application(text, "app.toml")) {
    scenarios::use_applications({application_});
  }
  ~InUse() { scenarios::forget_applications(); }
  InUse(const InUse&) = delete;
  InUse& operator=(const InUse&) = delete;

  /// From settings between spaces.
  scenarios::Run run(const std::string& settings) const {
    return scenarios::from_settings(
        split("workload=" + std::string(application_->traits().name) + ' ' + settings, ' '));
  }

 private:
  scenarios::Described application_;
};

inline std::string_view start_text(std::string_view kind) {
  return std::ranges::find(scenarios::application_starts(), kind, &scenarios::Start::kind)->text;
}

inline std::vector<std::string> start_kinds() {
  std::vector<std::string> kinds;
  for (const scenarios::Start& start : scenarios::application_starts())
    kinds.emplace_back(start.kind);
  return kinds;
}

}  // namespace orrery::testing
