#include "scenarios/collectives/rules.hpp"

#include <algorithm>

#include "tests/fuzz/fuzzer.hpp"

void orrery::fuzzing::check(const std::string& input) {
  using scenarios::Rule;
  const auto rules = accepted([&] { return scenarios::parse_rules(input, "rules.toml"); });
  if (!rules) return;
  for (const Rule& rule : *rules) {
    require(rule.from_ranks >= 1 && rule.from_bytes >= 0, "a rule starts at a real size");
    const auto starts_there = [&](const Rule& other) { return other.starts_like(rule); };
    require(std::ranges::count_if(*rules, starts_there) == 1, "no two rules compete");
  }
}
