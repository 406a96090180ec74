#include "scenarios/collectives/rules.hpp"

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
      rule.from_ranks = parse_count("the count of ranks", ranks, 1, 1L << 30);
      if (sizes.is_string()) return add(rule, sizes);
      for_each(sizes, "sizes", [&](std::string_view bytes, const toml::node& algorithm) {
        Rule sized = rule;
        sized.from_bytes = parse_count("the size in bytes", bytes, 0, 1L << 50);
        add(sized, algorithm);
      });
    });
  }

  void add(Rule rule, const toml::node& algorithm) {
    require(algorithm.is_string(), "an algorithm is a name in quotes; write it like \"ring\"");
    rule.algorithm = value_named<Algorithm>("algorithm", algorithm.value_or(std::string_view()));
    require_algorithm(rule.kind, rule.algorithm);
    require(std::ranges::none_of(rules_,
                                 [&](const Rule& other) {
                                   return other.kind == rule.kind &&
                                          other.from_ranks == rule.from_ranks &&
                                          other.from_bytes == rule.from_bytes;
                                 }),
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

/// Picks the row with the highest from_ranks that applies, then its highest such from_bytes.
const Rule* rule_for(const Rules& rules, Library library, CollectiveKind kind, long ranks,
                     long bytes) {
  const Rule* best = nullptr;
  long row = 0;
  for (const Rule& rule : rules) {
    if (rule.is_for(library, kind) && rule.from_ranks <= ranks)
      row = std::max(row, rule.from_ranks);
  }
  for (const Rule& rule : rules) {
    if (!rule.is_for(library, kind) || rule.from_ranks != row || rule.from_bytes > bytes) continue;
    if (best == nullptr || rule.from_bytes > best->from_bytes) best = &rule;
  }
  return best;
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
  const long ranks = call.nodes.members();
  const long bytes = call.size * call.element_bytes;
  const Rule* chosen = nullptr;
  for (const Rules* candidates : {&rules, &shipped_rules()}) {
    if (call.algorithm != Algorithm::automatic) break;
    chosen = rule_for(*candidates, library, call.kind, ranks, bytes);
    if (chosen != nullptr) call.algorithm = chosen->algorithm;
  }
  return chosen;
}

}  // namespace orrery::scenarios
