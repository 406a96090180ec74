#include <array>
#include <csignal>

#include "support/error.hpp"
#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

TEST(Files, ReplacingKeepsLinksAndPermissions) {
  namespace fs = std::filesystem;
  const TemporaryFolder folder;
  const std::string file = folder.write("file", "old");
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(file, folder / "link");
  write_file(folder / "link", "new");
  EXPECT_EQ(read_file(file, 100), "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(Files, RefusesFoldersAndEndlessInput) {
  EXPECT_TRUE(contains(refusal([] { read_file("/dev/zero", 1 << 20); }), "limit"));
  EXPECT_TRUE(contains(refusal([] { read_file("/", 100); }), "directory"));
}

TEST(Text, SuggestsTheNearestNameOrListsThem) {
  const std::array<std::string_view, 2> known{"nodes", "bandwidth"};
  EXPECT_EQ(suggestion("Bandwidht", known), "did you mean 'bandwidth'?");
  EXPECT_EQ(suggestion("colour", known), "use one of nodes, bandwidth");
}

TEST(Process, CollectsBothStreamsAndTheExitCode) {
  const auto result = run_process({.arguments = {"sh", "-c", "echo $WORD; echo bad >&2; exit 3"},
                                   .environment = {{"WORD", "a b"}}});
  EXPECT_EQ(result.output, "a b\n");
  EXPECT_EQ(result.errors, "bad\n");
  EXPECT_EQ(result.exit_code, 3);
}

TEST(Process, KillsOneThatHangs) {
  EXPECT_TRUE(run_process({.arguments = {"sleep", "600"}, .timeout_seconds = 0.1}).timed_out);
}

TEST(Process, AForkSurvivesDeathAndReportsRefusals) {
  EXPECT_EQ(run_forked([] { return std::to_string(std::raise(SIGKILL)); }).exit_code, 137);
  const auto refused = run_forked([]() -> std::string { throw InputError("no"); });
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_EQ(refused.errors, "no");
  EXPECT_EQ(run_forked([] { return std::string(1 << 23, 'x'); }).output.size(), 1U << 23);
}

}  // namespace
}  // namespace orrery::testing
