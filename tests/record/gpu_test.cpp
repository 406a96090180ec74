#include "tests/record/gpu_platform.hpp"

// Real programs under the real recorder, on the stand-ins of HIP and RCCL.

namespace orrery::testing {
namespace {

class StandInGpus : public Recorded {
 protected:
  static constexpr int steps = 10;
  static constexpr double message_bytes = 1 << 20;

  recording::Recording record_with_stand_in(const Words& launch) {
    ProcessRequest request = request_for(record_command(launch));
    request.environment["LD_PRELOAD"] = ORRERY_HIP_STAND_IN;
    const ProcessResult result = run_process(request);
    EXPECT_EQ(result.exit_code, 0) << result.output << result.errors;
    return recording::read_recording(out_);
  }

  /// As torchrun starts them.
  static Words without_mpi(int ranks, const std::string& mode) {
    return {"bash",
            "-c",
            R"(for ((r = 0; r < $1; ++r)); do RANK=$r WORLD_SIZE=$1 "$0" $2 & done; wait)",
            ORRERY_GPU_PROGRAM,
            std::to_string(ranks),
            mode};
  }

  nlohmann::json explained(double gigabits) const {
    return json_of({"explain", "--recording", out_, "--platform", platform_, "--recorded-gpu",
                    "mi210", "--set", fmt::format("bandwidth={}Gbps", gigabits)});
  }

  double step_seconds(double gigabits) const {
    return seconds_in(explained(gigabits), "phase", "steps") / steps;
  }

  const std::string platform_ = gpu_platform(folder_, "mi210");
};

TEST_F(StandInGpus, ASlowerNetworkChangesNothingUntilTheExchangeOutlastsTheKernel) {
  const recording::Recording made =
      record_with_stand_in(launcher(2) + Words{ORRERY_GPU_PROGRAM, "overlap"});
  EXPECT_EQ(made.totals.kernels, steps);
  EXPECT_EQ(made.totals.copied_bytes, 4 * message_bytes);
  EXPECT_EQ(made.totals.calls_on_gpus, 0);
  const double fast_seconds = step_seconds(100);
  EXPECT_NEAR(fast_seconds / 0.04, 1, 0.05);
  // The exchange takes 9 ms, 31 ms, 93 ms and 186 ms.
  for (const double gigabits : {1.0, 0.3})
    EXPECT_NEAR(step_seconds(gigabits) / fast_seconds, 1, 0.01) << gigabits;
  for (const double gigabits : {0.1, 0.05})
    EXPECT_NEAR(step_seconds(gigabits) / (message_bytes / gigabit_bytes_per_second / gigabits), 1,
                0.05)
        << gigabits;
}

TEST_F(StandInGpus, MessagesFromAGpusMemoryAreKnownAsSuch) {
  EXPECT_EQ(
      record_with_stand_in(launcher(2) + Words{ORRERY_GPU_PROGRAM, "aware"}).totals.calls_on_gpus,
      2 * steps);
}

TEST_F(StandInGpus, AnRcclProgramWithoutMpiFollowsTheBandwidth) {
  const recording::Recording made = record_with_stand_in(without_mpi(2, "train"));
  EXPECT_EQ(made.version, "RCCL 2.21.5");
  EXPECT_EQ(made.totals.collective_calls, 2 * 3 * steps);
  for (const double gigabits : {200.0, 8.0, 1.0}) {
    // Each of two ranks sends half of the floats twice.
    const double bucket_seconds = 4 * message_bytes / gigabit_bytes_per_second / gigabits;
    EXPECT_NEAR(step_seconds(gigabits) / training_step_seconds(0.02, 0.01, 0.005, bucket_seconds),
                1, 0.05)
        << gigabits;
  }
  EXPECT_NEAR(seconds_in(explained(200), "kernel", "relax_backward") / (3 * steps * 0.01), 1, 0.05);
}

TEST_F(StandInGpus, AGroupOfASplitCommunicatorNamesItsPeersByRank) {
  const recording::Recording made = record_with_stand_in(without_mpi(3, "shift"));
  for (long rank = 0; rank < 3; ++rank) {
    const std::vector<recording::Event>& events = made.ranks[rank].events;
    EXPECT_EQ(std::ranges::count_if(events,
                                    [&](const recording::Event& event) {
                                      return is_send(event.operation) &&
                                             event.peer == (rank + 2) % 3 &&
                                             event.bytes == 4 * message_bytes;
                                    }),
              steps);
  }
  const double wire_seconds = 4 * message_bytes / gigabit_bytes_per_second;
  EXPECT_NEAR((step_seconds(1) - step_seconds(1e4)) / wire_seconds, 1, 0.05);
}

TEST_F(StandInGpus, OurOwnNbodyReplaysWithItsKernels) {
  for (const char* variant : {"variant=ring", "variant=allgather"}) {
    const recording::Recording made = record_with_stand_in(
        launcher(2) + Words{build_dir() / "libexec/orrery/orrery-mpi", "workload=nbody",
                            "device=gpu", "bodies=2048", "steps=10", "ranks_per_node=2",
                            "workers_per_node=2", variant});
    // The stand-in takes 10 ns for a pair, and each rank has half of the bodies. One step warms up.
    const nlohmann::json rows = explained(100);
    EXPECT_NEAR(
        seconds_in(rows, "kernel", "orrery::nbody::one_sided_forces") / (2048 * 1024 * 10e-9), 11,
        0.3)
        << variant;
  }
}

}  // namespace
}  // namespace orrery::testing
