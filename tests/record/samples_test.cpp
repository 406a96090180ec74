#include "tests/record/recorded.hpp"

// Other people's traces, and the faults that were reported of recordings.

namespace orrery::testing {
namespace {

class ReportedRecording : public ::testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_SHARED_DATA(); }

  static std::filesystem::path folder(const std::string& fault) {
    return shared_dir() / "samples/faults/recordings" / fault;
  }

  static Words replay(const std::string& fault, const std::string& name = "trace") {
    return {"predict",
            "--recording",
            folder(fault) / name,
            "--platform",
            folder(fault) / "slow.xml",
            "--set",
            "ranks_per_node=1"};
  }

  static double seconds(const std::string& fault, const std::string& name = "trace") {
    return json_of(replay(fault, name))[0]["predicted_seconds"];
  }
};

TEST_F(ReportedRecording, ReplaysAsItsControlDoes) {
  for (const char* fault :
       {"otf2-flush-is-computing", "otf2-other-threads-silent", "scorep-in-place-size"})
    EXPECT_NEAR(seconds(fault) / seconds(fault, "control"), 1, 0.02) << fault;
  const nlohmann::json open_ends = json_of(replay("eztrace-proc-null"))[0];
  EXPECT_EQ(open_ends["messages"], 10);
  EXPECT_EQ(open_ends["message_bytes"], 10'000);
}

TEST_F(ReportedRecording, KeepsAndNamesWhatItDoesNotModel) {
  EXPECT_NEAR(seconds("otf2-calls-vanish"), 0.16, 0.005);
  EXPECT_TRUE(
      contains(run_orrery(replay("otf2-calls-vanish")).errors, "40 calls of MPI_Iallreduce"));
  const nlohmann::json paused = json_of(replay("otf2-paused-is-computing"))[0];
  EXPECT_NEAR(paused["computing_seconds"], 0.002, 1e-4);
  EXPECT_NEAR(paused["unmodelled_seconds"], 2, 1e-3);
}

TEST_F(ReportedRecording, IsRefusedWithItsTrueCause) {
  EXPECT_TRUE(contains(run_orrery(replay("eztrace-waits-lost")).errors,
                       "does not record when requests end"));
  EXPECT_TRUE(contains(run_orrery(replay("threads-replay-stuck", "run")).errors,
                       "several threads called MPI at once"));
}

TEST_F(ReportedRecording, OfAPipelineIsInferredAsOne) {
  const std::filesystem::path fault = folder("inferred-pipeline");
  const Words layout{"--platform", fault / "net.xml", "--set", "nodes=12"};
  const nlohmann::json rows =
      json_of({"scale", fault / "pipe-4", fault / "pipe-6", fault / "pipe-8", "--platform",
               fault / "net.xml", "--nodes", "12", "--set", "n=400"});
  const double replayed =
      json_of(Words{"predict", "--recording", fault / "pipe-12"} + layout)[0]["predicted_seconds"];
  EXPECT_NEAR(rows.back()["predicted_seconds"].get<double>() / replayed, 1, 0.05);
}

// The counts are otf2-print's.
TEST_F(ReportedRecording, OfScorePLosesNoCall) {
  const auto trace = [](const char* name) {
    return recording::read_recording(shared_dir() / "samples/traces" / name);
  };
  EXPECT_EQ(trace("ping-pong").totals.calls, 16 + 16);
  EXPECT_EQ(trace("stencil4d").totals.calls, 512 + 512 + 64 + 96);
  const recording::Totals totals = trace("sst-macro").totals;
  EXPECT_EQ(totals.calls, 1440 + 1440 + 480 + 1200);
  EXPECT_TRUE(trace("sst-macro").hides_its_network());
  std::map<std::string, double> kept;
  for (const auto& [function, tally] : totals.counted[recording::Tally::unmodelled_communication])
    kept[function] = tally.calls;
  EXPECT_EQ(kept, (decltype(kept){{"MPI_Comm_split", 20},
                                  {"MPI_Iallgather", 360},
                                  {"MPI_Iallreduce", 360},
                                  {"MPI_Ialltoall", 360},
                                  {"MPI_Wait", 1080}}));
}

}  // namespace
}  // namespace orrery::testing
