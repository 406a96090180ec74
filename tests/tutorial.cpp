#include "tests/tutorial.hpp"

#include <utility>

#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {

void expect_true_tutorial(const std::filesystem::path& page,
                          const std::filesystem::path& program_folder) {
  const std::string preamble = "cd \"$0\"; PATH=$1:$PATH\n";
  const TemporaryFolder folder;
  std::string script;
  std::string output;
  std::string fence;
  int compared = 0;
  for (const std::string& line : split(read_file(page, 1 << 20), '\n')) {
    if (line.starts_with("```")) {
      if (fence == "```sh") {
        const ProcessResult result =
            run_process({.arguments = {"bash", "-ec", preamble + std::exchange(script, ""),
                                       folder.path(), program_folder},
                         // The tests may run as root, which Open MPI refuses by default.
                         .environment = {{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                         {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}}});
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
