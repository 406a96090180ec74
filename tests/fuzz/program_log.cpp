#include "scenarios/logs/program_log.hpp"

#include "tests/fuzz/timings.hpp"

// An input is a log, or a file of patterns followed by the line #log and a log.
void orrery::fuzzing::check(const std::string& input) {
  using namespace scenarios;
  imply_application();
  static const std::vector<ProgramPatterns> shipped = read_log_patterns({});
  const std::size_t border = input.find("#log\n");
  const auto table = accepted([&] {
    if (border == std::string::npos) return parse_program_log(input, "run.log", shipped, {4});
    return parse_program_log(input.substr(border), "run.log",
                             parse_log_patterns(input.substr(0, border), "patterns.toml"), {4});
  });
  if (table && *table) check_rows(**table);
}
