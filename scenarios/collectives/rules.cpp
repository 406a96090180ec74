#include "scenarios/collectives/rules.hpp"

#include <bit>
#include <cctype>
#include <charconv>

#include "scenarios/collectives/nccl_tuning.hpp"
#include "scenarios/table/numbers.hpp"
#include "scenarios/table/toml.hpp"
#include "support/files.hpp"
#include "support/require.hpp"

namespace orrery::scenarios {
namespace {

constexpr long rules_format = 1;
constexpr std::size_t max_rules_bytes = std::size_t{64} << 10;
constexpr std::string_view rules_example =
    R"(rules are UTF-8 TOML, with lines such as [openmpi.allreduce] and 1 = { 0 = "ring" })";

class RuleReader {
 public:
  explicit RuleReader(std::string file_name) : file_name_(std::move(file_name)) {}

  Rules read_library(Library library, const toml::node& collectives) {
    rules_.clear();
    for_each(collectives, "collectives", [&](std::string_view name, const toml::node& rows) {
      read_collective({library, value_named<CollectiveKind>("collective", name)}, rows);
    });
    return rules_;
  }

  /// Visits each entry. An error from `visit` gets the entry's line, if it has none.
  template <class Visit>
  void for_each(const toml::node& table, std::string_view what, Visit visit) const {
    if (!table.is_table()) {
      throw InputError(file_name_, table.source().begin.line,
                       fmt::format("this must be a table of {}; {}", what, rules_example));
    }
    for (const auto& [key, value] : *table.as_table()) {
      try {
        visit(key.str(), value);
      } catch (const InputError& error) {
        if (std::string_view(error.what()).starts_with(file_name_ + ':')) throw;
        throw InputError(file_name_, value.source().begin.line, error.what());
      }
    }
  }

 private:
  void read_collective(Rule rule, const toml::node& rows) {
    for_each(rows, "rank counts", [&](std::string_view ranks, const toml::node& sizes) {
      if (rule.condition == Condition::always && !ranks.empty() && sizes.is_table() &&
          std::isalpha(static_cast<unsigned char>(ranks.front())) != 0) {
        Rule conditional = rule;
        conditional.condition = value_named<Condition>("condition", ranks);
        require(conditional.condition != Condition::always, "'always' needs no table of its own");
        return read_collective(conditional, sizes);
      }
      rule.from_ranks = parse_count("the count of ranks", ranks, 1, 1L << 30);
      if (sizes.is_string()) return add(rule, sizes);
      for_each(sizes, "sizes", [&](std::string_view bytes, const toml::node& algorithm) {
        Rule sized = rule;
        for (const Scaled scaled : {Scaled::times_ranks, Scaled::over_ranks}) {
          if (bytes.ends_with(name_of(scaled))) sized.scaled = scaled;
        }
        bytes.remove_suffix(name_of(sized.scaled).size());
        sized.from_bytes = parse_count("the size in bytes", bytes, 0, 1L << 50);
        add(sized, algorithm);
      });
    });
  }

  void add(Rule rule, const toml::node& algorithm) {
    require(algorithm.is_string(), "an algorithm is a name in quotes; write it like \"ring\"");
    rule.algorithm = value_named<Algorithm>("algorithm", algorithm.value_or(std::string_view()));
    require_algorithm(rule.kind, rule.algorithm);
    require(
        std::ranges::none_of(rules_, [&](const Rule& other) { return other.starts_like(rule); }),
        "there are two rules from {} ranks and {} bytes; keep one", rule.from_ranks,
        rule.from_bytes);
    rules_.push_back(rule);
  }

  std::string file_name_;
  Rules rules_;
};

const Rules& shipped_rules() {
  static const Rules rules = parse_rules(shipped_rules_text(), "the shipped rules");
  return rules;
}

bool holds(Condition condition, const CollectiveCall& call) {
  const NodesOfMembers& nodes = call.nodes;
  const bool are_shared = nodes.count() > 1 && nodes.most_members() > 1;
  switch (condition) {
    case Condition::always:
      return true;
    case Condition::power_of_two:
      return std::has_single_bit<unsigned long>(nodes.members());
    case Condition::listed_counts:
      return call.lists_counts;
    case Condition::shared_nodes:
      return are_shared;
    case Condition::equally_shared_nodes:
      // Not are_alike(), since a root in the middle of a node parts that node's members.
      return are_shared && nodes.members() % nodes.most_members() == 0;
  }
  return false;
}

double first_bytes_of(const Rule& rule, long ranks) {
  const auto bytes = static_cast<double>(rule.from_bytes);
  if (rule.scaled == Scaled::over_ranks) return bytes / static_cast<double>(ranks);
  return rule.scaled == Scaled::times_ranks ? bytes * static_cast<double>(ranks) : bytes;
}

/// Picks the row with the highest from_ranks that applies, then its highest such size. A rule that
/// was fitted to the family's runs says nothing about this library's.
const Rule* rule_for(const Rules& rules, Library library, const CollectiveCall& call) {
  const long ranks = call.nodes.members();
  const auto bytes = static_cast<double>(call.size * call.element_bytes);
  for (const Library owner : {library, family_of(library)}) {
    std::array<long, names<Condition>.size()> rows{};
    const auto applies = [&](const Rule& rule) {
      return rule.is_for(owner, call.kind) && (owner == library || !rule.fitted) &&
             rule.from_ranks <= ranks && holds(rule.condition, call);
    };
    const auto row_of = [&](const Rule& rule) -> long& {
      return rows.at(static_cast<std::size_t>(rule.condition));
    };
    const auto order_of = [&](const Rule& rule) {
      return std::pair(rule.condition, first_bytes_of(rule, ranks));
    };
    for (const Rule& rule : rules) {
      if (applies(rule)) row_of(rule) = std::max(row_of(rule), rule.from_ranks);
    }
    const Rule* best = nullptr;
    for (const Rule& rule : rules) {
      if (!applies(rule) || rule.from_ranks != row_of(rule) || first_bytes_of(rule, ranks) > bytes)
        continue;
      if (best == nullptr || order_of(rule) > order_of(*best)) best = &rule;
    }
    if (best != nullptr) return best;
  }
  return nullptr;
}

}  // namespace

Rules parse_rules(std::string_view toml, const std::string& file_name) {
  Rules rules;
  RuleReader reader(file_name);
  reader.for_each(parse_toml(toml, file_name, rules_example), "libraries",
                  [&](std::string_view name, const toml::node& node) {
                    if (name == "format")
                      return check_format("rules file", text_of(node, "format"), rules_format);
                    rules =
                        replaced(std::move(rules),
                                 reader.read_library(value_named<Library>("library", name), node));
                  });
  return rules;
}

Rules read_rules(const std::filesystem::path& path) {
  Rules rules = parse_rules(read_file(path, max_rules_bytes), path.string());
  if (rules.empty())
    throw InputError(path.string(), 1, "there are no rules; start from `orrery rules`");
  return rules;
}

Rules replaced(Rules earlier, const Rules& rules) {
  std::erase_if(earlier, [&](const Rule& old) {
    return std::ranges::any_of(
        rules, [&](const Rule& rule) { return rule.is_for(old.library, old.kind); });
  });
  earlier.insert(earlier.end(), rules.begin(), rules.end());
  return earlier;
}

const Rule* choose_algorithm(CollectiveCall& call, Library library, const Rules& rules) {
  const Rule* chosen = nullptr;
  for (const Rules* candidates : {&rules, &shipped_rules()}) {
    if (call.algorithm != Algorithm::automatic) break;
    chosen = rule_for(*candidates, library, call);
    if (chosen != nullptr) call.algorithm = chosen->algorithm;
  }
  if (call.algorithm == Algorithm::automatic) call.algorithm = cheapest_algorithm(call, library);
  return chosen;
}

Library library_named(std::string_view name, std::string_view version) {
  constexpr std::string_view open_mpi = "Open MPI v";
  const auto library = value_named<Library>("library", name);
  if (library != Library::openmpi || !version.starts_with(open_mpi)) return library;
  version.remove_prefix(open_mpi.size());
  long major = 0;
  std::from_chars(version.begin(), version.end(), major);
  return major >= 5 ? Library::openmpi5 : library;
}

}  // namespace orrery::scenarios
