// `record_benchmark replay [sums]` times a million made-up calls beside `smpirun -replay`.
// `record_benchmark overhead PAIRS LAUNCH...` times a program with and without the recorder.

#include <fmt/format.h>

#include "platforms/generate.hpp"
#include "support/process.hpp"
#include "support/statistics.hpp"
#include "tests/model/usage.hpp"
#include "tests/record/made_up.hpp"

namespace orrery::testing {
namespace {

using enum recording::Operation;

/// On 64 ranks, each step sends to that many faces with four calls each, and then makes a sum.
void write_steps(const TemporaryFolder& folder, int faces) {
  constexpr int ranks = 64;
  const int steps = 1'000'000 / ranks / (4 * faces + 1);
  constexpr std::array offsets{1, 63, 4, 60, 16, 48};
  constexpr long bytes = 20'000;
  std::string traces;
  for (int rank = 0; rank < ranks; ++rank) {
    MadeUpRank own(rank, ranks);
    std::string trace = fmt::format("{} init\n", rank);
    for (int step = 0; step < steps; ++step) {
      const double seconds = 1e-3 + 1e-6 * ((rank * 7 + step * 13) % 50);
      own.compute(seconds);
      trace += fmt::format("{} compute {:.0f}\n", rank, 1e9 * seconds);
      int request = 0;
      for (const int offset : std::span(offsets).first(faces)) {
        const int from = (rank + ranks - offset) % ranks;
        const int to = (rank + offset) % ranks;
        own.call(receive, from, 0, request).call(send, to, bytes, request + 1);
        trace += fmt::format("{0} irecv {1} 0 {3}\n{0} isend {2} 0 {3}\n", rank, from, to, bytes);
        request += 2;
      }
      while (request > 0) own.wait_for(--request);
      own.call(allreduce, recording::none, 8);
      trace += fmt::format("{0} waitall\n{0} allreduce 8 0\n", rank);
    }
    folder.write(recording::calls_name(rank), own.finish());
    traces +=
        folder.write(fmt::format("{}.txt", rank), trace + fmt::format("{} finalize\n", rank)) +
        '\n';
  }
  folder.write(recording::manifest_name, recording::manifest_text({}));
  folder.write("traces", traces);
}

void time_replay(int faces) {
  const TemporaryFolder folder;
  output_of(run_forked([&] {
              write_steps(folder, faces);
              return "";
            }),
            "writing the recording");
  const auto platform =
      platforms::new_platform({{"nodes", "64"}, {"speed", "1Gf"}, {"cores", "1"}});
  const std::string xml = folder.write("platform.xml", platform.xml());
  std::string hosts;
  for (const platforms::Node& node : platform.nodes()) hosts += node.host + '\n';
  ProcessResult result;
  const auto timed = [&](const std::vector<std::string>& command) {
    const Usage usage = usage_of([&] { result = run_process({.arguments = command}); });
    output_of(result, command.front());
    return usage;
  };
  const Usage ours =
      timed({ORRERY_COMMAND, "predict", "--recording", folder.path(), "--platform", xml});
  fmt::print("{}\norrery: {:.2f} s, largest process {:.0f} MB\n", result.output, ours.seconds,
             ours.largest_child_megabytes);
  const Usage theirs =
      timed({"smpirun", "-np", "64", "-platform", xml, "-hostfile", folder.write("hosts", hosts),
             "-replay", folder / "traces", "--cfg=network/model:CM02",
             "--cfg=network/crosstraffic:0", "--cfg=smpi/allreduce:rdb"});
  fmt::print("smpirun -replay: {:.2f} s, {:.1f} times as long; it says: {}", theirs.seconds,
             theirs.seconds / ours.seconds,
             result.errors.substr(result.errors.rfind("Simulation time")));
}

/// In turns, since the machine's speed drifts.
void time_overhead(long pairs, const std::vector<std::string>& launch) {
  std::vector<double> ratios;
  for (long pair = 0; pair < pairs; ++pair) {
    const TemporaryFolder folder;
    std::vector<std::string> recorded{ORRERY_COMMAND, "record", "--out", folder / "recording",
                                      "--"};
    recorded.insert(recorded.end(), launch.begin(), launch.end());
    std::array<double, 2> seconds{};
    for (const long turn : {pair % 2, 1 - pair % 2}) {
      seconds.at(turn) =
          usage_of([&] {
            output_of(run_process({.arguments = turn == 0 ? launch : recorded}), "the program");
          }).seconds;
    }
    fmt::print("{:.3f} s plain, {:.3f} s recorded\n", seconds[0], seconds[1]);
    ratios.push_back(seconds[1] / seconds[0]);
  }
  fmt::print("recording adds {:+.1f}% at the median\n", 100 * (median(ratios) - 1));
}

}  // namespace
}  // namespace orrery::testing

int main(int argc, char** argv) {
  if (argc > 3 && std::string_view(argv[1]) == "overhead") {
    orrery::testing::time_overhead(std::max(std::stol(argv[2]), 1L), {argv + 3, argv + argc});
  } else {
    orrery::testing::time_replay(argc > 2 && std::string_view(argv[2]) == "sums" ? 0 : 6);
  }
}
