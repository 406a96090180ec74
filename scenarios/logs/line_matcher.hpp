#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::scenarios {

/// Tries many regular expressions on a line at once, in a time that is linear in its length.
class LineMatcher {
 public:
  /// Throws InputError for an expression that is wrong or too large.
  explicit LineMatcher(std::span<const std::string> expressions);
  ~LineMatcher();
  LineMatcher(const LineMatcher&) = delete;
  LineMatcher& operator=(const LineMatcher&) = delete;

  /// The positions of the expressions that match, in order.
  std::vector<int> matches(std::string_view line) const;

  /// What the groups of a matching expression hold, without those that took no part in the match.
  std::vector<std::string_view> groups(int expression, std::string_view line) const;

 private:
  struct Compiled;
  std::unique_ptr<Compiled> compiled_;
};

/// The number of groups. Throws InputError if the expression is wrong.
int checked_groups(const std::string& expression);

/// The text as a terminal shows it: without colour codes, and with plain spaces for no-break ones.
std::string as_shown(std::string_view text);

}  // namespace orrery::scenarios
