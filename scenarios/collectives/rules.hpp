#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "scenarios/collectives/algorithms.hpp"

namespace orrery::scenarios {

/// From these counts on, until another rule of the library's collective takes over.
struct Rule {
  Library library;
  CollectiveKind kind;
  long from_ranks = 1;
  long from_bytes = 0;
  /// `automatic` leaves it to the rules that Orrery ships.
  Algorithm algorithm = Algorithm::automatic;
  bool fitted = false;

  bool operator==(const Rule&) const = default;

  bool is_for(Library other_library, CollectiveKind other_kind) const {
    return library == other_library && kind == other_kind;
  }
};

/// They replace the shipped rules of each collective that they are for.
using Rules = std::vector<Rule>;

/// Both throw InputError.
Rules read_rules(const std::filesystem::path& path);
Rules parse_rules(std::string_view toml, const std::string& file_name);

/// `rules` for their collectives, and `earlier` for the others.
Rules replaced(Rules earlier, const Rules& rules);

/// Fills a call's algorithm if it is automatic. Returns the rule that chose, if one did.
const Rule* choose_algorithm(CollectiveCall& call, Library library, const Rules& rules);

/// The text of scenarios/collectives/rules.toml.
std::string_view shipped_rules_text();

}  // namespace orrery::scenarios
