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

TEST(Import, ATableThatIsCutInItsFirstRowIsOneSkippedResult) {
  const Imported result = imported("# OSU MPI Latency Test v7.3\n8 1.", {{"nodes", "2"}});
  EXPECT_TRUE(contains(warnings_of(result), ":2: skipped 1 result: the benchmark's table is"));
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
      "# OSU MPI Gather Latency Test v7.3\n16  90.00\n"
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
  EXPECT_TRUE(contains(warnings_of(result), "Gather"));
  EXPECT_TRUE(contains(warnings_of(result), "Sendrecv"));
  EXPECT_EQ(imported(latency, {{"nodes", "1"}}).measurements[0].run.ranks_per_node, 2);
}

/// The one row of a log.
void expect_row(const std::string& log, const std::map<std::string, std::string>& columns,
                const std::string& settings, double seconds) {
  const Imported result = imported(log, columns);
  ASSERT_EQ(result.measurements.size(), 1U) << log << warnings_of(result);
  EXPECT_EQ(describe(result.measurements[0].run), describe(run_of(settings)));
  EXPECT_NEAR(result.measurements[0].seconds / seconds, 1, 1e-9) << log;
}

TEST(Import, ReadsOsusCollectivesAndRates) {
  const std::map<std::string, std::string> layout{{"nodes", "4"}, {"ranks_per_node", "8"}};
  const std::string allreduce = "# OSU MPI Allreduce Latency Test v7.3\n# Size  Avg Latency(us)";
  expect_row(allreduce + "\n16  9.50\n", layout,
             "workload=allreduce nodes=4 ranks_per_node=8 workers_per_node=8 bytes=16", 9.5e-6);
  expect_row(
      "# OSU MPI Broadcast Latency Test v7.3\n"
      "# Size  Avg Latency(us)  Min Latency(us)  Max Latency(us)  Iterations\n64  5.00  1.00  8.25 "
      " 1000\n",
      layout, "workload=bcast nodes=4 ranks_per_node=8 workers_per_node=8 bytes=64", 8.25e-6);
  expect_row("# OSU MPI Barrier Latency Test v7.3\n# Avg Latency(us)\n   4.75\n", layout,
             "workload=barrier nodes=4 ranks_per_node=8 workers_per_node=8", 4.75e-6);
  expect_row(
      "# OSU MPI Bi-Directional Bandwidth Test v7.3\n# Size  Bandwidth (MB/s)\n1000  500.00\n", {},
      "workload=two_way_stream nodes=2 bytes=1000", 4e-6);
  expect_row(
      "# OSU MPI Multiple Bandwidth / Message Rate Test v7.3\n# [ pairs: 4 ] [ window size: 64 ]\n"
      "# Size  MB/s  Messages/s\n8  64.00  8000000.00\n",
      {}, "workload=message_rate nodes=2 ranks_per_node=4 workers_per_node=4 bytes=8", 0.5e-6);
  // What else a log holds is still imported.
  const Imported unplaced = imported(latency + allreduce + "\n16  9.50\n");
  EXPECT_EQ(unplaced.measurements.size(), 3U);
  EXPECT_TRUE(contains(warnings_of(unplaced), "give --nodes and --ranks-per-node"));
}

TEST(Import, ReadsTheSlowestRankOfIntelsCollectives) {
  expect_row(
      "# Benchmarking Alltoall\n# #processes = 48\n#----\n"
      " #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n 256 1000 50.00 70.50 60.00\n",
      {{"nodes", "2"}, {"library", "mpich"}},
      "workload=alltoall library=mpich nodes=2 ranks_per_node=24 workers_per_node=24 bytes=256",
      70.5e-6);
}

TEST(Import, ReadsNcclTests) {
  std::string ranks;
  for (int rank = 0; rank < 4; ++rank)
    ranks += fmt::format("#  Rank {} Group 0 Pid 7 on gpu{} device {} [0x07] H100\n", rank,
                         rank / 2, rank % 2);
  const std::string today =
      ranks + "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";
  const std::string gather = "# Collective test starting: all_gather_perf\n" + today;
  const std::string layout = " library=nccl device=gpu nodes=2 ranks_per_node=2 workers_per_node=2";
  const std::string row = "4000000 250000 float none -1 200.0 20.00 15.00 0 190.0 21.05 15.79 0\n";
  expect_row(gather + "gpu0:7:7 [0] NCCL INFO ready\n" + row, {},
             "workload=allgather bytes=1000000" + layout, 200e-6);
  expect_row(ranks + "#  size count type redop time algbw busbw error time algbw busbw error\n" +
                 "4000000 1000000 float sum 400 10.00 15.00 2e-07 400 10.00 15.00 2e-07\n",
             {{"workload", "allreduce"}}, "workload=allreduce bytes=4000000" + layout, 400e-6);
  EXPECT_TRUE(contains(warnings_of(imported(today + row)), "--workload"));
  const Imported wrong =
      imported(gather + "4000000 250000 float none -1 200.0 20.00 15.00 3 190.0 21.05 15.79 0\n");
  EXPECT_TRUE(wrong.measurements.empty());
  EXPECT_TRUE(contains(warnings_of(wrong), "failed its validation"));
  for (std::size_t length = 0; length < row.size(); ++length) {
    for (const auto& measurement : imported(gather + row.substr(0, length)).measurements)
      EXPECT_DOUBLE_EQ(measurement.seconds, 200e-6) << length;
  }
}

TEST(Import, IntelsReduceScatterCountsTheWholeVector) {
  const std::string table =
      "# Benchmarking Reduce_scatter\n# #processes = 8\n#----\n"
      " #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n 4096 1000 50.00 70.50 60.00\n";
  const std::string run =
      "workload=reduce_scatter mpi_call=reduce_scatter nodes=2 ranks_per_node=4 "
      "workers_per_node=4 bytes=";
  for (const auto& [banner, bytes] : std::map<std::string, std::string>{
           {"#  Intel(R) MPI Benchmarks 2021.10, MPI-1 part\n", "32768"},
           {"#  Intel(R) MPI Benchmarks 2019 Update 5, MPI-1 part\n", "32768"},
           {"#  Intel (R) MPI Benchmarks 2018, MPI-1 part\n", "4096"},
           {"#  Intel (R) MPI Benchmark Suite V3.2.4, MPI-1 part\n", "4096"}})
    expect_row(banner + table, {{"nodes", "2"}}, run + bytes, 70.5e-6);
  const Imported unknown = imported(table, {{"nodes", "2"}});
  EXPECT_TRUE(unknown.measurements.empty());
  EXPECT_TRUE(contains(warnings_of(unknown), "depend on IMB's version"));
}

/// The start of an allreduce's log, with a rank on each of these hosts.
std::string nccl_heading(const std::vector<std::string>& hosts, const char* suffix = "") {
  std::string text = fmt::format("# Collective test starting: all_reduce_perf{}\n", suffix);
  for (std::size_t rank = 0; rank < hosts.size(); ++rank)
    text += fmt::format("#  Rank {} Group 0 Pid 7 on {} device 0 [0x07] GPU\n", rank, hosts[rank]);
  return text + "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";
}

const std::string nccl_size = "2000000 500000 float sum -1";
const std::string nccl_times = " 100 20.00 20.00 0 100 20.00 20.00 0\n";
const std::string nccl_run = "workload=allreduce library=nccl device=gpu bytes=2000000 ";

TEST(Import, JoinsAnNcclRowThatDebugMessagesSplit) {
  for (const std::string host : {"gpu1", "9f3c", "10.0.0.1"}) {
    const std::string message = host + ":7:9 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[0]\n";
    const std::string start_of_row = nccl_heading({host, "other"}) + nccl_size + message;
    expect_row(start_of_row + message + nccl_times, {}, nccl_run + "nodes=2", 100e-6);
    expect_row(start_of_row + " 100 20.00 20.00 0" + message + " 80 25.00 25.00 0\n", {},
               nccl_run + "nodes=2", 100e-6);
    const Imported cut = imported(
        start_of_row + "4000000 1000000 float sum -1 200 20.00 20.00 0 200 20.00 20.00 0\n");
    ASSERT_EQ(cut.measurements.size(), 1U);
    EXPECT_DOUBLE_EQ(cut.measurements[0].seconds, 200e-6);
    EXPECT_TRUE(contains(warnings_of(cut), "truncated"));
  }
}

TEST(Import, SkipsAnNcclSizeWhoseInPlaceResultWasWrong) {
  const Imported result =
      imported(nccl_heading({"a", "b"}) + nccl_size + " 100 20.00 20.00 0 100 20.00 20.00 12\n");
  EXPECT_TRUE(result.measurements.empty());
  EXPECT_TRUE(contains(warnings_of(result), "failed its validation"));
}

TEST(Import, ReadsTheMpiBuildOfNcclTests) {
  expect_row(nccl_heading({"a", "b"}, "_mpi") + nccl_size + nccl_times, {}, nccl_run + "nodes=2",
             100e-6);
}

TEST(Import, TellsRcclTestsByTheirBannerOrByTheOption) {
  const std::string log = nccl_heading({"a", "b"}) + nccl_size + nccl_times;
  const std::string run = "workload=allreduce library=rccl device=gpu bytes=2000000 nodes=2";
  expect_row("rccl-tests: Version develop:b0a3841\n" + log, {}, run, 100e-6);
  expect_row(log, {{"library", "rccl"}}, run, 100e-6);
  EXPECT_TRUE(contains(refusal([&] { imported(log, {{"library", "mpich"}}); }), "the log says"));
}

TEST(Import, OptionsPlaceNcclRanksWhoseHostsShareAName) {
  const std::string pods = nccl_heading({"pod", "pod", "pod", "pod"}) + nccl_size + nccl_times;
  using Options = std::map<std::string, std::string>;
  for (const Options& options : {Options{{"nodes", "2"}}, Options{{"ranks_per_node", "2"}},
                                 Options{{"nodes", "2"}, {"ranks_per_node", "2"}}})
    expect_row(pods, options, nccl_run + "nodes=2 ranks_per_node=2 workers_per_node=2", 100e-6);
  const std::string hosts = nccl_heading({"a", "a", "b", "b"}) + nccl_size + nccl_times;
  for (const Options& options :
       {Options{{"nodes", "1"}}, Options{{"nodes", "3"}}, Options{{"ranks_per_node", "8"}},
        Options{{"nodes", "2"}, {"ranks_per_node", "4"}}})
    EXPECT_TRUE(
        contains(refusal([&] { imported(hosts, options); }), "the log lists 4 ranks on 2 hosts"));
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
