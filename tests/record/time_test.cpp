#include "platforms/generate.hpp"
#include "support/cpus.hpp"
#include "tests/record/recorded.hpp"

// No time of a real program vanishes. Each bound is one that no machine can beat.

namespace orrery::testing {
namespace {

class NoTimeVanishes : public Recorded, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { SKIP_WITHOUT_MPI(GetParam()); }

  Words part(const std::string& name, const Words& prefix = {}) const {
    return launcher(2, GetParam()) + prefix + Words{program("awkward_program", GetParam()), name};
  }

  Words question(const std::string& command = "predict") const {
    return {command, "--recording", out_, "--platform", platform_, "--set", "ranks_per_node=1"};
  }

  double replayed_seconds() const { return json_of(question())[0]["predicted_seconds"]; }

  static constexpr double bytes_per_second = 125e6;

 private:
  std::string platform_ =
      folder_.write("slow.xml", platforms::new_platform({{"bandwidth", "1Gbps"}}).xml());
};

TEST_P(NoTimeVanishes, InTheCallbacksOfMpiFinalize) {
  EXPECT_EQ(record(part("finalising")).totals.messages, 10);
  EXPECT_GT(replayed_seconds(), 10 * 65'536 / bytes_per_second);
}

TEST_P(NoTimeVanishes, InCallsOfSeveralThreads) {
  EXPECT_EQ(record(part("threads")).totals.messages, 80);
  EXPECT_GT(replayed_seconds(), 40 * 65'536 / bytes_per_second);
}

TEST_P(NoTimeVanishes, OnWorkerThreadsThatShareACore) {
  const recording::Recording recorded =
      record(part("worker", {"taskset", "-c", std::to_string(usable_cpus().at(0).number)}));
  EXPECT_EQ(recorded.clock, recording::Clock::thread);
  EXPECT_GT(replayed_seconds(), 0.195);
  EXPECT_TRUE(contains(recorded.warnings().at(0), "threads that call no MPI"));
}

TEST_P(NoTimeVanishes, InAWaitForAnUnknownRequest) {
  const recording::Recording recorded = record(part("request"));
  const recording::Counted waits =
      recorded.totals.counted[recording::Tally::unmodelled_communication].at("MPI_Wait");
  EXPECT_GT(waits.seconds, 2 * 0.2);
  EXPECT_GE(replayed_seconds(), recorded.totals.unmodelled_seconds / 2);
  EXPECT_GT(recorded.totals.unmodelled_seconds, 0);
  const ProcessResult refused = run_orrery(question() + Words{"--set", "bandwidth=2x"});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_TRUE(contains(refused.errors, "2 calls of MPI_Wait"));
  EXPECT_EQ(run_orrery(question() + Words{"--set", "speed=2x"}).exit_code, 0);
  EXPECT_FALSE(contains(run_orrery(question("explain")).output, "network_latency_halved"));
}

TEST_P(NoTimeVanishes, InFileAccessWhichIsNoCommunication) {
  const recording::Recording recorded =
      record(part("file", {"env", "AWKWARD_FILE=" + std::string(folder_ / "file")}));
  EXPECT_EQ(recorded.totals.counted[recording::Tally::unmodelled_otherwise]
                .at("MPI_File_iwrite_at")
                .calls,
            4);
  EXPECT_FALSE(recorded.hides_its_network());
  EXPECT_TRUE(contains(run_orrery(question()).errors, "kept at its measured length"));
}

TEST_P(NoTimeVanishes, AndTheProgramFindsOnlyTheNamesOfItsOwnMpi) {
  const std::string alone = run_process(request_for(part("names"))).output;
  EXPECT_TRUE(contains(alone, "0"));
  EXPECT_EQ(run_recorded(part("names")).output, alone);
}

INSTANTIATE_TEST_SUITE_P(Record, NoTimeVanishes, ::testing::Values("openmpi", "mpich"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace orrery::testing
