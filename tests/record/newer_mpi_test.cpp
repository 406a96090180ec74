#include <cstdlib>

#include "tests/record/recorded.hpp"

// Open MPI 5 and MPICH 5, with mpi4py's portable build, from scripts/install-newer-mpi.

namespace orrery::testing {
namespace {

class NewerMpi : public Recorded, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("ORRERY_NEWER_MPI");
    if (folder == nullptr || *folder == '\0') GTEST_SKIP() << "ORRERY_NEWER_MPI is not set";
    prefix_ = std::filesystem::path(folder) / GetParam();
  }

  Words launch(long ranks) const {
    return Words{prefix_ / "bin/mpiexec", "-n", std::to_string(ranks)} +
           (GetParam() == "mpich" ? Words() : Words{"--oversubscribe", "--bind-to", "none"});
  }

  Words python(const std::string& script) const {
    return {prefix_ / "bin/python", folder_.write("script.py", script)};
  }

  /// mpi4py makes each of these calls with large counts if the library has that form.
  const std::string buffers_ = R"(from array import array
from mpi4py import MPI
world = MPI.COMM_WORLD
sums = array("d", [0] * 4)
world.Allreduce(array("d", [1] * 4), sums)
assert list(sums) == [2] * 4
parts = array("i", [0] * 6)
world.Alltoallv([array("i", [world.rank] * 6), [3, 3]], [parts, [3, 3]])
assert list(parts) == [0, 0, 0, 1, 1, 1]
world.Sendrecv_replace(bytearray(1000), 1 - world.rank, source=1 - world.rank)
)";

  void expect_buffers_recorded() const {
    const recording::Recording recorded = recording::read_recording(out_);
    EXPECT_EQ(name_of(recorded.library), GetParam() == "mpich" ? "mpich" : "openmpi5");
    EXPECT_EQ(recorded.totals.message_bytes, 2000);
    const recording::RecordedRank& first = recorded.ranks[0];
    EXPECT_EQ(std::ranges::count(first.events, 32, &recording::Event::bytes), 1);
    EXPECT_EQ(std::ranges::count(first.shares, 12, &recording::Share::bytes), 2);
  }

  std::filesystem::path prefix_;
};

TEST_P(NewerMpi, RunsMpi4pyWithBuffers) {
  record(launch(2) + python(buffers_));
  expect_buffers_recorded();
}

TEST_P(NewerMpi, ReachesTwoHosts) {
  const Words hosts = GetParam() == "mpich"
                          ? Words{"-launcher", "rsh",    "-launcher-exec", remote_shell(),
                                  "-iface",    "switch", "-hosts",         "host-1,host-2"}
                          : Words{"--mca", "plm_ssh_agent", remote_shell(), "--mca",
                                  "btl",   "self,tcp",      "--host",       "host-1,host-2"};
  const ProcessResult result = run_on_two_hosts(launch(2) + hosts + python(buffers_));
  if (result.exit_code == unavailable) GTEST_SKIP() << result.errors;
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  expect_buffers_recorded();
}

TEST_P(NewerMpi, RecordsAProgramThatUsesOnlyASession) {
  const recording::Recording recorded = record(launch(2) + python(R"(import mpi4py
mpi4py.rc.initialize = False
from mpi4py import MPI
session = MPI.Session.Init()
group = MPI.Group.Create_from_session_pset(session, "mpi://WORLD")
pair = MPI.Intracomm.Create_from_group(group)
pair.Sendrecv_replace(bytearray(1000), 1 - pair.rank, source=1 - pair.rank)
pair.Free()
group.Free()
session.Finalize()
)"));
  EXPECT_EQ(recorded.totals.message_bytes, 2000);
}

INSTANTIATE_TEST_SUITE_P(Record, NewerMpi, ::testing::Values("openmpi", "mpich"),
                         [](const auto& each) { return each.param; });

class StandardAbi : public NewerMpi {};

TEST_P(StandardAbi, GivesTheSameMessagesAsDebiansMpi) {
  SKIP_WITHOUT_MPI("openmpi");
  const std::string built = folder_ / "every_call";
  const std::string libraries = prefix_ / "lib";
  const ProcessResult compiled = run_process(
      {.arguments = {"g++", "-std=c++20", "-DMPI_ABI", "-I", source_dir(), "-I",
                     prefix_ / "include", source_dir() / "tests/record/every_call.cpp", "-o", built,
                     "-L", libraries, "-Wl,-rpath," + libraries, "-lmpi_abi"}});
  ASSERT_EQ(compiled.exit_code, 0) << compiled.errors;
  for (const char* part : {"messages", "collectives", "one_sided"}) {
    const recording::Totals expected =
        record(launcher(4) + Words{program("every_call"), part}).totals;
    const recording::Totals totals = record(launch(4) + Words{built, part}).totals;
    EXPECT_EQ(totals.message_bytes, expected.message_bytes) << part;
    EXPECT_EQ(totals.collective_calls, expected.collective_calls) << part;
    EXPECT_EQ(totals.unmodelled_seconds, 0) << part;
  }
}

INSTANTIATE_TEST_SUITE_P(Record, StandardAbi, ::testing::Values("mpich"));

}  // namespace
}  // namespace orrery::testing
