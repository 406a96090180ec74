#include "calibrate/import/import.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scenarios/table/columns.hpp"
#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::calibrate {
namespace {

using namespace orrery::testing;
using scenarios::from_settings;

std::string graph(int number, int width = 8, const std::string& kernel = "compute_bound") {
  return fmt::format(
      "    Task Graph {}:\n      Time Steps: 50\n      Max Width: {}\n"
      "      Dependence Type: nearest\n      Radix: 5\n      Period: 0\n"
      "      Fraction Connected: 0.250000\n      Kernel:\n        Type: {}\n"
      "        Iterations: 512\n        Samples: 16\n        Imbalance: 0.000000\n"
      "      Output Bytes: 64\n      Scratch Bytes: 0\n",
      number, width, kernel);
}

const std::string start = "Running Task Benchmark\n  Configuration:\n";
const std::string end = "Total Tasks 400\nElapsed Time 1.250000e-01 seconds\nFLOP/s 1e9\n";
const std::string latency =
    "# OSU MPI Latency Test v7.3\n# Size  Latency (us)\n"
    "# Datatype: MPI_CHAR.\n1   1.50\n2   1.75\n4   2.00\n";
const std::string profile =
    "\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\"\n"
    "\"move(float*, int)\",4,8000,2000.0\n"
    "\"pull(float*, int)\",4,2000000000,500000000.0\n";

Imported imported(const std::string& text, std::map<std::string, std::string> columns = {}) {
  return import_log(text, "logs/job.out", {std::move(columns)});
}

std::string warnings_of(const Imported& result) {
  return fmt::format("{}", fmt::join(result.warnings, "\n"));
}

scenarios::Run run_of(const std::string& settings) { return from_settings(split(settings, ' ')); }

TEST(Import, ReadsTaskBenchRunsAndSaysWhatItAssumed) {
  const Imported result =
      imported("loading modules\n" + start + graph(1) + graph(2) + end, {{"nodes", "2"}});
  ASSERT_EQ(result.measurements.size(), 1U);
  EXPECT_EQ(
      result.measurements[0].run,
      run_of(
          "workload=taskgraph nodes=2 ranks_per_node=4 workers_per_node=4 steps=50 width=8 "
          "graphs=2 pattern=nearest radix=5 kernel=compute_bound iterations=512 output_bytes=64"));
  EXPECT_EQ(result.measurements[0].seconds, 0.125);
  EXPECT_EQ(result.measurements[0].notes.at("source"), "job.out:2");
  EXPECT_TRUE(contains(warnings_of(result), "assumed 4 cores a node"));
}

TEST(Import, AsksByNameForWhatTheLogDoesNotSay) {
  const std::string run = start + graph(1) + end;
  EXPECT_TRUE(
      contains(refusal([&] { imported(run); }), "job.out:1: a Task Bench log does not say"));
  EXPECT_TRUE(contains(refusal([&] { imported(run, {{"nodes", "3"}}); }), "--workers-per-node"));
  EXPECT_TRUE(
      contains(refusal([&] { imported(run + start + graph(1, 16) + end, {{"nodes", "2"}}); }),
               "--workers-per-node"));
  EXPECT_TRUE(contains(refusal([&] { imported(run, {{"width", "9"}}); }), "says that width is 8"));
  EXPECT_TRUE(contains(refusal([&] { imported(profile); }), "--bodies"));
}

TEST(Import, CountsWhatItSkips) {
  const Imported result =
      imported(start + graph(1) + start + graph(1) + end + start + graph(1) + graph(2, 9) + end +
                   start + graph(1, 8, "io_bound") + end + start + graph(1) + "Elapsed Time 1.25",
               {{"nodes", "1"}});
  EXPECT_EQ(result.measurements.size(), 1U);
  for (const char* part :
       {":1: skipped 2 results: the Task Bench run is truncated", "graphs differ", "io_bound"}) {
    EXPECT_TRUE(contains(warnings_of(result), part));
  }
}

TEST(Import, NoCutOfALogGivesAWrongTime) {
  const std::string log = start + graph(1) + end + latency;
  const Imported whole = imported(log, {{"nodes", "2"}});
  ASSERT_EQ(whole.measurements.size(), 4U);
  for (std::size_t length = 0; length < log.size(); ++length) {
    const Imported part = imported(log.substr(0, length), {{"nodes", "2"}});
    for (std::size_t row = 0; row < part.measurements.size(); ++row) {
      ASSERT_EQ(part.measurements[row].seconds, whole.measurements.at(row).seconds) << length;
    }
  }
}

TEST(Import, ReadsMessageBenchmarksAmongOtherOutput) {
  const Imported result = imported(
      latency +
      "warning: slow port\n8   2.25\n3 nodes left\n"
      "# OSU MPI Allreduce Latency Test v7.3\n16  90.00\n"
      "0: # OSU MPI-ROCM Bandwidth Test v7.3\r\n"
      "0: # Send Buffer on DEVICE (D) and Receive Buffer on DEVICE (D)\r\n0: 1000   250.00\r\n"
      "# Benchmarking PingPong\n# #processes = 2\n#----\n #bytes #repetitions t[usec] Mbytes/sec\n"
      "[1,0]<stdout>: 64 1000 3.50 18.29\n#----\n# Benchmarking Sendrecv\n128 1000 1.00 2.00\n");
  ASSERT_EQ(result.measurements.size(), 6U);
  EXPECT_EQ(result.measurements[3].run, run_of("workload=pingpong nodes=2 bytes=8"));
  EXPECT_DOUBLE_EQ(result.measurements[3].seconds, 2.25e-6);
  EXPECT_EQ(result.measurements[4].run,
            run_of("workload=stream nodes=2 bytes=1000 device=gpu transfer=direct"));
  EXPECT_DOUBLE_EQ(result.measurements[4].seconds, 4e-6);
  EXPECT_DOUBLE_EQ(result.measurements[5].seconds, 3.5e-6);
  EXPECT_TRUE(contains(warnings_of(result), "Allreduce"));
  EXPECT_TRUE(contains(warnings_of(result), "Sendrecv"));
  EXPECT_EQ(imported(latency, {{"nodes", "1"}}).measurements[0].run.ranks_per_node, 2);
}

TEST(Import, TakesTheLongestKernelOfAProfileUnlessToldOtherwise) {
  const Imported result = imported(profile, {{"bodies", "2^20"}, {"targets", "1024"}});
  ASSERT_EQ(result.measurements.size(), 1U);
  EXPECT_EQ(result.measurements[0].run,
            run_of("workload=force_kernel device=gpu api=hip bodies=1048576 targets=1024"));
  EXPECT_EQ(result.measurements[0].seconds, 0.5);
  EXPECT_DOUBLE_EQ(import_log(profile, "p", {{{"bodies", "9"}}, "move"}).measurements[0].seconds,
                   2e-6);
}

TEST(Import, TheCommandAppendsAllLogsOrNone) {
  const TemporaryFolder folder;
  const std::string good = folder.write("osu.out", latency);
  const std::string out = folder / "runs.csv";
  EXPECT_EQ(run_orrery({"import", good, folder.write("k.csv", profile), "--out", out}).exit_code,
            2);
  EXPECT_EQ(run_orrery({"import", folder.write("other.txt", "hello\n"), "--out", out}).exit_code,
            2);
  EXPECT_FALSE(std::filesystem::exists(out));
  ASSERT_EQ(run_orrery({"import", good, good, "--machine", "m", "--out", out}).exit_code, 0);
  const scenarios::RunTable table = scenarios::read_run_table(out);
  ASSERT_EQ(table.rows.size(), 6U);
  EXPECT_EQ(table.rows[5].run.machine, "m");
  EXPECT_DOUBLE_EQ(table.rows[5].seconds.value(), 2e-6);
}

TEST(Import, SaysHowToGetCsvInPlaceOfRocm7sDatabase) {
  const std::string database("SQLite format 3\0\x10\0", 18);
  EXPECT_TRUE(contains(refusal([&] { imported(database, {}); }), "--output-format csv"));
}

TEST(Import, ReadsEveryCompleteRunOfTheOutsideLogs) {
  SKIP_WITHOUT_SHARED_DATA();
  const auto read = [](const char* name, const char* nodes) {
    return imported(read_file(shared_dir() / "samples/logs" / name, max_log_bytes),
                    {{"nodes", nodes}, {"bodies", "1048576"}})
        .measurements;
  };
  EXPECT_EQ(read("taskbench-mpi-256-nodes.log", "256").size(), 82U);
  const auto starpu = read("taskbench-starpu-16-nodes.log", "16");
  ASSERT_EQ(starpu.size(), 85U);
  EXPECT_EQ(starpu[0].run.runtime, scenarios::Runtime::starpu);
  EXPECT_EQ(starpu[0].run.workers_per_node, 31);
  EXPECT_EQ(read("osu-latency-infiniband.out", "2").size(), 24U);
  EXPECT_EQ(read("osu-bw-infiniband.out", "2").size(), 23U);
  EXPECT_EQ(read("imb-pingpong-roce.out", "2").size(), 24U);
  EXPECT_EQ(read("osu-in-job-output-efa.out", "2").size(), 28U * (24 + 23));
  EXPECT_NEAR(read("rocprofv3-kernel-stats.csv", "1").at(0).seconds, 0.6625519, 1e-7);
}

}  // namespace
}  // namespace orrery::calibrate
