#include "scenarios/collectives/rules.hpp"

#include <fmt/format.h>

#include "cli/subcommands.hpp"

namespace orrery::cli {

void add_rules(Command orrery) {
  const Command command = orrery.subcommand(
      "rules", "Print the rules by which libraries choose a collective's algorithm");
  command.footer(
      "Example:\n  orrery rules > site.toml\n"
      "  orrery fit runs.csv --platform cluster.xml --rules site.toml --out model.json");
  command.on_run([] { fmt::print("{}", scenarios::shipped_rules_text()); });
}

}  // namespace orrery::cli
