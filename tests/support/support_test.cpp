#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include <array>
#include <csignal>

#include "support/error.hpp"
#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

TEST(Files, AWriteKeepsOwnerAndModeAndRefusesAReadOnlyFile) {
  namespace fs = std::filesystem;
  constexpr uid_t other_user = 54321;
  const TemporaryFolder folder;
  const std::string file = folder.write("p.xml", "old");
  const bool is_root = ::geteuid() == 0;
  if (is_root) checked(::chown(file.c_str(), other_user, other_user), "give the file away");
  fs::permissions(file, fs::perms(0640));
  write_file(file, "new");
  struct stat status{};
  checked(::stat(file.c_str(), &status), "inspect the file");
  EXPECT_EQ(status.st_uid, is_root ? other_user : ::geteuid());
  EXPECT_EQ(status.st_mode & ALLPERMS, 0640U);
  fs::permissions(file, fs::perms(0444));
  fs::permissions(folder.path(), fs::perms::all);
  const ProcessResult as_owner = run_forked([&] {
    if (is_root) checked(::setuid(other_user), "become its owner");
    write_file(file, "lost");
    return std::string();
  });
  EXPECT_EQ(as_owner.exit_code, 2);
  EXPECT_TRUE(contains(as_owner.errors, "Permission denied"));
  EXPECT_EQ(read_file(file, 100), "new");
}

TEST(Files, AKillDuringAWriteLeavesNoDraft) {
  const TemporaryFolder folder;
  const std::string file = folder.write("runs.csv", "old");
  if (Descriptor(::open(folder.path().c_str(), O_WRONLY | O_TMPFILE, 0600)).number() < 0)
    GTEST_SKIP() << "this file system has no unnamed files";
  const ProcessResult killed = run_forked([&] {
    // The kernel ends a process that writes past this limit.
    const rlimit ten_bytes{10, 10};
    const rlimit none{0, 0};
    checked(::setrlimit(RLIMIT_FSIZE, &ten_bytes) | ::setrlimit(RLIMIT_CORE, &none), "set limits");
    std::signal(SIGXFSZ, SIG_DFL);
    write_file(file, std::string(100, 'x'));
    return std::string();
  });
  EXPECT_EQ(killed.exit_code, 128 + SIGXFSZ);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  EXPECT_EQ(read_file(file, 1000), "old");
}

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
