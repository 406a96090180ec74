// Logs as jobs really leave them. A row means what its log meant, and every result is imported or
// counted as skipped.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calibrate/import/import.hpp"
#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

struct Read {
  std::vector<scenarios::Run> runs;
  std::vector<double> microseconds;
  std::string warnings;
};

Read read(const std::string& text, const std::map<std::string, std::string>& columns = {}) {
  const calibrate::Imported imported = calibrate::import_log(text, "job.out", {columns});
  Read found{{}, {}, fmt::to_string(fmt::join(imported.warnings, "\n"))};
  for (const scenarios::Measurement& each : imported.measurements) {
    found.runs.push_back(each.run);
    found.microseconds.push_back(std::round(1e9 * each.seconds) / 1e3);
  }
  return found;
}

using Times = std::vector<double>;

const std::string heading = "# Size  Latency (us)\n";
const std::string osu = "# OSU MPI Latency Test v7.1\n" + heading + "16   1.25\n512   2.75\n";
const std::string imb =
    "# Benchmarking PingPong\n# #processes = 2\n #bytes #repetitions t[usec] Mbytes/sec\n";

TEST(RealLogs, LabelsTimeStampsAndColoursChangeNothing) {
  for (const char* label : {"[12] ", "[0]: ", "gpu07: ", " 3: ", "2025-03-04T05:06:07.123Z ",
                            "2025-03-04 05:06:07 0: ", "[2025-03-04 05:06:07] ", "Mar  4 05:06:07 ",
                            "Tue Mar  4 05:06:07 2025<stdout>:", "\x1b[1;32m", "\u00a0"}) {
    std::string log;
    for (const std::string& line : split(osu, '\n')) log += label + line + "\x1b[0m\n";
    EXPECT_EQ(read(log).microseconds, (Times{1.25, 2.75})) << label;
  }
  EXPECT_TRUE(contains(refusal([] { read("\xff\xfe#"); }), "UTF-16"));
}

TEST(RealLogs, SecondTablesAndUnsortedSizesAreKept) {
  EXPECT_EQ(read(osu + "\nnext pair\n" + heading + "16   1.50\n").microseconds,
            (Times{1.25, 2.75, 1.5}));
  EXPECT_EQ(read(imb + "900 10 3.50 1.00\n7 10 1.50 1.00\n80 10 2.50 1.00\n").microseconds,
            (Times{3.5, 1.5, 2.5}));
  EXPECT_TRUE(contains(read(heading + "16   1.50\n32   1.75\n").warnings,
                       "skipped 2 results: its table has no title"));
}

TEST(RealLogs, IntelsBuffersAreWhereItsCommandSays) {
  const auto with = [](const std::string& command) {
    return read("# Calling sequence was:\n\n# " + command + "\n\n" + imb + "8 10 1.50 1.00\n");
  };
  EXPECT_EQ(describe(with("./IMB-MPI1-GPU PingPong -mem_alloc_type device").runs.at(0)),
            "workload=pingpong device=gpu nodes=2 steps=1 bytes=8 transfer=direct");
  EXPECT_FALSE(with("IMB-MPI1-GPU -mem_alloc_type host").runs.at(0).on_gpu());
  EXPECT_TRUE(with("IMB-MPI1-GPU -mem_alloc_type shared").runs.empty());
  EXPECT_TRUE(contains(with("IMB-MPI1-GPU").warnings, "does not say where its buffers were"));
}

TEST(RealLogs, TaskBenchsOldLayoutAndGpuKernelsAreRead) {
  const Read found = read(
      "Running Task Benchmark\nTask Graph 1:\nTime Steps: 9\nMax Width: 2\nDependence Type: "
      "trivial\n"
      "Type: cuda_compute_bound\nIterations: 64\nElapsed Time 2.5e-05 seconds\n",
      {{"nodes", "2"}, {"workers_per_node", "1"}});
  EXPECT_EQ(found.microseconds, Times{25});
  EXPECT_TRUE(contains(describe(found.runs.at(0)),
                       "device=gpu nodes=2 steps=9 width=2 kernel=compute_bound"));
  EXPECT_TRUE(contains(found.warnings, "output_bytes and scratch_bytes; assumed the defaults"));
}

TEST(RealLogs, OnlyTheProgramsOwnKernelIsTheForceKernel) {
  const std::string header = "Name,Calls,TotalDurationNs,MinNs,MaxNs\n";
  const std::string others =
      "Total,30,9000000,1,1\n__amd_rocclr_copyBuffer,5,8000000,1,1\nKERNEL_DISPATCH,5,7000000,1,"
      "1\n";
  const Read spiked = read(header + others + "pull,11,5030000,2900,5000000\n", {{"bodies", "64"}});
  EXPECT_EQ(spiked.microseconds, Times{3});
  EXPECT_TRUE(contains(spiked.warnings, "left out the longest call"));
  EXPECT_TRUE(contains(read(header + "pull,4,40000,1000,15000\n", {{"bodies", "64"}}).warnings,
                       "the calls differ"));
  EXPECT_TRUE(
      contains(refusal([&] { read(header + others, {{"bodies", "64"}}); }), "is not a kernel"));
}

TEST(RealLogs, NsysKernelSummariesAreReadAsTextAndAsCsv) {
  const std::string text =
      " ** CUDA API Summary (cuda_api_sum):\n\n Time (%)  Total Time (ns)  Num Calls  Avg (ns)  "
      "Name\n 99.0  9,000,000,000  2  4,500,000,000.0  launchAll\n\n"
      " ** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):\n\n"
      " Time (%)  Total Time (ns)  Instances   Avg (ns)    Med (ns)   Min (ns)  Max (ns)  StdDev "
      "(ns)   Name\n"
      " --------  ---------------  ---------  ----------  ----------  --------  --------  "
      "-----------  ------\n"
      "     90.0          450,000         10    45,000.0    41,500.0    41,000    75,000      "
      "1,000.0  void pull<4>(float *, int)\n"
      "     10.0           50,000         10     5,000.0     5,000.0     5,000     5,000          "
      "0.0  move(float *)\n\n"
      " ** CUDA GPU MemOps Summary (by Time) (cuda_gpu_mem_time_sum):\n\n Time (%)  Total Time "
      "(ns)  Count  Operation\n 100.0  7,000,000  1  [CUDA memcpy HtoD]\n";
  const std::map<std::string, std::string> bodies{{"bodies", "64"}};
  EXPECT_EQ(read(text, bodies).microseconds, Times{41.5});
  EXPECT_TRUE(
      contains(read(text, bodies).warnings, "skipped 1 result: 'void pull<4>(float *, int)'"));
  EXPECT_EQ(read("Time (%),Total Time (us),Instances,Avg (us),Med "
                 "(us),Name\n90.0,450,10,45.0,41.5,\"pull(float *, int)\"\n",
                 bodies)
                .microseconds,
            Times{41.5});
  EXPECT_EQ(
      read("Time(%),Total "
           "Time,Instances,Average,Minimum,Maximum,Name\n90.0,450000,10,45000,41000,50000,pull\n",
           bodies)
          .microseconds,
      Times{45});
  EXPECT_EQ(
      read("NAME;TOTAL TIME (MS);INSTANCES;MED (MS);\npull;0,45;10;0,0415;\n", bodies).microseconds,
      Times{41.5});
  for (std::size_t length = 0; length < text.find("move"); ++length) {
    for (const double microseconds : read(text.substr(0, length), bodies).microseconds)
      ASSERT_EQ(microseconds, 41.5) << length;
  }
}

TEST(RealLogs, ASecondImportWarns) {
  const TemporaryFolder folder;
  const std::vector<std::string> command{"import", folder.write("job.out", osu), "--out",
                                         folder / "runs.csv"};
  EXPECT_FALSE(contains(run_orrery(command).errors, "imported before"));
  EXPECT_TRUE(contains(run_orrery(command).errors, "imported before"));
}

}  // namespace
}  // namespace orrery::testing
