#include "scenarios/logs/line_matcher.hpp"

#include <algorithm>
#include <deque>

#include <re2/re2.h>
#include <re2/set.h>

#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

RE2::Options line_options() {
  // A log need not be valid UTF-8.
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return options;
}

constexpr const char* too_intricate = "the patterns are too intricate to match; simplify them";

}  // namespace

struct LineMatcher::Compiled {
  RE2::Set set{line_options(), RE2::UNANCHORED};
  std::deque<RE2> each;
};

LineMatcher::LineMatcher(std::span<const std::string> expressions)
    : compiled_(std::make_unique<Compiled>()) {
  for (const std::string& expression : expressions) {
    require(compiled_->each.emplace_back(expression, line_options()).ok() &&
                compiled_->set.Add(expression, nullptr) >= 0,
            "{}", too_intricate);
  }
  require(compiled_->set.Compile(), "{}", too_intricate);
}

LineMatcher::~LineMatcher() = default;

std::vector<int> LineMatcher::matches(std::string_view line) const {
  std::vector<int> found;
  RE2::Set::ErrorInfo error{};
  compiled_->set.Match({line.data(), line.size()}, &found, &error);
  require(error.kind == RE2::Set::kNoError, "{}", too_intricate);
  std::ranges::sort(found);
  return found;
}

std::vector<std::string_view> LineMatcher::groups(int expression, std::string_view line) const {
  const RE2& compiled = compiled_->each[expression];
  std::vector<re2::StringPiece> parts(compiled.NumberOfCapturingGroups() + 1);
  compiled.Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, parts.data(),
                 static_cast<int>(parts.size()));
  std::vector<std::string_view> groups;
  for (const re2::StringPiece& part : std::span(parts).subspan(1)) {
    if (part.data() != nullptr) groups.push_back(trimmed({part.data(), part.size()}));
  }
  return groups;
}

std::string as_shown(std::string_view text) {
  std::string shown(text);
  RE2::GlobalReplace(&shown, RE2(R"(\x1b\[[0-9;]*[A-Za-z])", line_options()), "");
  RE2::GlobalReplace(&shown, RE2(R"(\xc2\xa0|\xe2\x80\xaf)", line_options()), " ");
  return shown;
}

int checked_groups(const std::string& expression) {
  const RE2 compiled(expression, line_options());
  require(compiled.ok(), "this is not a regular expression ({:.100}); write it in RE2's syntax",
          compiled.error());
  return compiled.NumberOfCapturingGroups();
}

}  // namespace orrery::scenarios
