#include "platforms/findings.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/error.hpp"

namespace orrery::platforms {
namespace {

constexpr std::size_t most_problems = 100;
constexpr std::size_t most_warnings = 12;

}  // namespace

void Findings::problem(std::size_t line, std::string message) {
  problems_.emplace_back(line, std::move(message));
  // With this many problems the file is hardly a platform, and reading on would only cost time.
  if (problems_.size() > 10 * most_problems) throw_problems();
}

void Findings::warning(std::size_t line, std::string message) {
  warnings_.emplace_back(line, std::move(message));
}

bool Findings::attempt(std::size_t line, const std::string& subject,
                       const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const InputError& error) {
    problem(line, fmt::format("{}: {}", subject, error.what()));
    return false;
  }
}

std::vector<std::string> Findings::listed(std::vector<Finding> findings, std::size_t most) const {
  std::ranges::stable_sort(findings, {}, &Finding::first);
  std::vector<std::string> lines;
  for (const auto& [line, message] : findings) {
    if (lines.size() == most) {
      lines.push_back(
          fmt::format("{}:{}: more follow from here on, and are not listed", file_name_, line));
      break;
    }
    lines.push_back(fmt::format("{}:{}: {}", file_name_, line, message));
  }
  return lines;
}

void Findings::throw_problems() const {
  if (problems_.empty()) return;
  throw InputError(fmt::format("{}", fmt::join(listed(problems_, most_problems), "\n")));
}

std::vector<std::string> Findings::warnings() const { return listed(warnings_, most_warnings); }

}  // namespace orrery::platforms
