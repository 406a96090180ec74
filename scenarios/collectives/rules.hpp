#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "scenarios/collectives/algorithms.hpp"

namespace orrery::scenarios {

/// The calls that a rule is for. Of the conditions that hold, the last comes first.
enum class Condition : std::uint8_t {
  always,
  power_of_two,
  listed_counts,
  /// There are several nodes, and one has several members.
  shared_nodes,
  equally_shared_nodes
};

/// What a rule's size is multiplied or divided by.
enum class Scaled : std::uint8_t { no, times_ranks, over_ranks };

template <>
inline constexpr auto names<Condition> =
    name_list("always", "power_of_two", "listed_counts", "shared_nodes", "equally_shared_nodes");
template <>
inline constexpr auto names<Scaled> = name_list("", "*ranks", "/ranks");

/// Chooses an algorithm from these ranks and bytes upwards, until another rule for the same library
/// and collective takes over.
struct Rule {
  Library library;
  CollectiveKind kind;
  long from_ranks = 1;
  long from_bytes = 0;
  /// `automatic` defers to the rules that Orrery ships, and in those to the library's cost model.
  Algorithm algorithm = Algorithm::automatic;
  bool fitted = false;
  Condition condition = Condition::always;
  Scaled scaled = Scaled::no;

  bool operator==(const Rule&) const = default;

  bool is_for(Library other_library, CollectiveKind other_kind) const {
    return library == other_library && kind == other_kind;
  }

  bool starts_like(const Rule& other) const {
    return is_for(other.library, other.kind) && condition == other.condition &&
           from_ranks == other.from_ranks && from_bytes == other.from_bytes &&
           scaled == other.scaled;
  }
};

/// These replace the shipped rules of each collective that they cover.
using Rules = std::vector<Rule>;

/// Both throw InputError.
Rules read_rules(const std::filesystem::path& path);
Rules parse_rules(std::string_view toml, const std::string& file_name);

/// Returns `rules`, plus those of `earlier` for the collectives that `rules` does not cover.
Rules replaced(Rules earlier, const Rules& rules);

/// Fills a call's algorithm if it is automatic. Returns the rule that chose, if one did.
const Rule* choose_algorithm(CollectiveCall& call, Library library, const Rules& rules);

/// The text of scenarios/collectives/rules.toml.
std::string_view shipped_rules_text();

}  // namespace orrery::scenarios
