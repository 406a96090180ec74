#include "tests/tutorial.hpp"

#include <regex>
#include <utility>

#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

void collect_flags(const std::vector<std::string>& command, const std::string& name,
                   std::map<std::string, std::set<std::string>>& flags) {
  std::vector<std::string> arguments = command;
  arguments.emplace_back("--help");
  const std::string help = run_orrery(arguments).output;
  const std::size_t subcommands = help.find("\nSubcommands:");
  if (subcommands == std::string::npos) {
    for (const std::string& names : matches(help, R"(\n  (--[-a-z,]+))"))
      flags[name].merge(matches(names, "(--[-a-z]+)"));
    flags.try_emplace(name);
    return;
  }
  for (const std::string& word : matches(help.substr(subcommands), R"(\n  ([a-z]+) )")) {
    arguments.back() = word;
    collect_flags(arguments, name + '-' + word, flags);
  }
}

}  // namespace

std::set<std::string> matches(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

std::map<std::string, std::set<std::string>> flags_by_command() {
  std::map<std::string, std::set<std::string>> flags;
  collect_flags({}, "orrery", flags);
  return flags;
}

ProcessResult run_script(const std::string& script, const std::filesystem::path& folder,
                         const std::filesystem::path& program_folder) {
  return run_process(
      {.arguments = {"bash", "-ec", "cd \"$0\"; PATH=$1:$PATH\n" + script, folder, program_folder},
       // The tests may run as root, which Open MPI refuses by default.
       .environment = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"}, {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}}});
}

void expect_true_tutorial(const std::filesystem::path& page,
                          const std::filesystem::path& program_folder,
                          const std::string& preamble) {
  const TemporaryFolder folder;
  std::string script;
  std::string output;
  std::string fence;
  int compared = 0;
  for (const std::string& line : split(read_file(page, 1 << 20), '\n')) {
    if (line.starts_with("```")) {
      if (fence == "```sh") {
        const ProcessResult result =
            run_script(preamble + std::exchange(script, ""), folder.path(), program_folder);
        ASSERT_EQ(result.exit_code, 0) << result.errors;
        output = result.output;
      }
      fence = fence.empty() ? line : "";
    } else if (fence == "```sh") {
      script += line + '\n';
    } else if (fence == "```text") {
      EXPECT_TRUE(contains(output, line));
      ++compared;
    }
  }
  EXPECT_GT(compared, 10);
}

bool has_mpi_tools() {
  return run_process({.arguments = {"bash", "-c", "hash mpicc mpirun"}}).exit_code == 0;
}

}  // namespace orrery::testing
