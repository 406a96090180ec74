#include "tests/scenarios/timings.hpp"

namespace orrery::testing {
namespace {

using ProgramLog = Timings;
using PhaseSeconds = std::map<std::string, double>;

/// An invented log, which is also a seed of the fuzzer.
std::string small_log(const std::string& name) {
  return read_file(source_dir() / "tests/fuzz/seeds/program_log" / name, 1 << 20);
}

std::string with_replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

struct SmallLog {
  std::string file;
  std::string program;
  std::string run;
  PhaseSeconds phases;
};

const std::vector<SmallLog> small_logs{
    {"gromacs.log",
     "GROMACS",
     "device=gpu nodes=2 ranks_per_node=4 workers_per_node=2 steps=501 size=3000 12.5s",
     {{"force", 9}, {"wait_comm_f", 3}, {"rest", 0.5}}},
    {"lammps.log",
     "LAMMPS",
     "nodes=2 ranks_per_node=8 workers_per_node=16 steps=110 size=4000 5.5s",
     {{"pair", 4.25}, {"other", 1.25}}},
    {"cp2k.out",
     "CP2K",
     "nodes=4 ranks_per_node=8 steps=2 size=96 30.25s",
     {{"cp2k", 1}, {"mp_sync", 29}}},
    {"castep.castep",
     "CASTEP",
     "nodes=3 ranks_per_node=8 steps=2 size=12 45.5s",
     {{"initialisation", 1.5}, {"calculation", 44}}},
    {"openfoam.log", "OpenFOAM", "nodes=2 ranks_per_node=3 steps=2 7.25s", {}},
    {"vasp.out",
     "VASP",
     "nodes=4 ranks_per_node=2 workers_per_node=6 steps=2 size=64 25.125s",
     {{"rmm_diis", 19}, {"fornl", 2}}}};

TEST_F(ProgramLog, EachProgramGivesItsRunAndPhases) {
  for (const SmallLog& log : small_logs) {
    std::string windows;
    for (const std::string& line : split(small_log(log.file), '\n')) windows += line + " \r\n";
    for (const std::string& text : {small_log(log.file), windows}) {
      const scenarios::RunTable table = read(text, {8});
      EXPECT_EQ(table.program, log.program);
      EXPECT_EQ(runs_of(table), Lines{log.run});
      EXPECT_EQ(table.rows.at(0).phase_seconds, log.phases);
      EXPECT_EQ(table.warnings, Lines{});
    }
  }
}

TEST_F(ProgramLog, ALogThatIsCutAnywhereGivesItsTrueRunOrIsSkippedByName) {
  for (const SmallLog& log : small_logs) {
    const std::string text = small_log(log.file);
    int skipped = 0;
    // Each byte near the end, where a cut could shorten the time.
    for (std::size_t size = 0; size < text.size(); size += size + 60 < text.size() ? 41 : 1) {
      for (const scenarios::RunTable& table : read_all({text, text.substr(0, size)}, {8})) {
        if (table.rows.empty()) {
          ++skipped;
          EXPECT_TRUE(contains(table.warnings.at(0), "2.txt"));
        } else {
          EXPECT_EQ(runs_of(table), Lines{log.run}) << size;
        }
      }
    }
    EXPECT_GT(skipped, 10) << log.file;
  }
}

TEST_F(ProgramLog, AFailedRunIsSkippedAndTheOthersOfItsFileCount) {
  const std::string good = small_log("lammps.log");
  const std::string failed = with_replaced(good, "Total wall", "ERROR: Lost atoms\nTotal wall");
  const scenarios::RunTable table = read(failed + good + "ERROR in the script\n" + good, {8});
  EXPECT_EQ(table.rows.size(), 2U);
  ASSERT_EQ(table.warnings.size(), 1U);
  EXPECT_TRUE(
      contains(table.warnings[0], "1.txt:1: skipped this run of LAMMPS, which says 'ERROR: Lost"));
  const std::string stars = with_replaced(small_log("vasp.out"), "25.125", "******");
  EXPECT_TRUE(contains(read(stars).warnings.at(0), "states no time"));
}

TEST_F(ProgramLog, ColoursAndOddSpacesHideNoLoop) {
  const std::string log = small_log("lammps.log");
  for (const char* odd :
       {"Loop\u00a0time of", "\x1b[1;32mLoop time\x1b[0m of", " Loop\ttime  of"}) {
    EXPECT_EQ(runs_of(read(with_replaced(log, "Loop time of", odd), {8})), runs_of(read(log, {8})))
        << odd;
  }
}

TEST_F(ProgramLog, NodesAreNeverGuessed) {
  const std::string file = folder_.write("4-nodes.out", small_log("cp2k.out"));
  EXPECT_TRUE(contains(refusal([&] { read_files({file}); }), "give --ranks-per-node"));
}

TEST_F(ProgramLog, OtherProgramsAndInputsAreNotPooled) {
  const std::string foam = small_log("openfoam.log");
  const std::string vasp = small_log("vasp.out");
  EXPECT_TRUE(contains(refusal([&] { read_all({foam, vasp}); }), "logs of one program"));
  EXPECT_TRUE(contains(refusal_to_read(foam + vasp), "a run of VASP follows"));
  EXPECT_TRUE(contains(refusal_to_read(vasp + with_replaced(vasp, "400.0", "520.0")),
                       "cutoff_ev is '520.0' here and '400.0' at"));
  const Lines cases{foam, with_replaced(foam, "pipe-6", "wing-6")};
  EXPECT_TRUE(contains(refusal([&] { read_all(cases); }), "--only 'case=pipe-6'"));
  EXPECT_EQ(read_all(cases, {.only = {"case=wing-6"}}).at(0).rows.size(), 0U);
  EXPECT_EQ(read_all(cases, {.ignored_columns = {"case"}}).at(1).rows.size(), 1U);
  const std::string larger = with_replaced(with_replaced(foam, "-6", "-8"), ": 6", ": 8");
  EXPECT_EQ(read(foam + larger).rows.size(), 2U);
}

TEST_F(ProgramLog, AUserAddsAProgram) {
  const std::string patterns =
      "[[program]]\nname = 'Ocean'\nstart = '^ocean'\nend = '^bye'\nnodes = 'on (\\d+)'\n";
  pattern_files_ = {folder_.write("ocean.toml", patterns + "time = 'took (.*)'\nunit = 'SYPD'\n")};
  const scenarios::RunTable table = read("ocean on 12\ntook 4\nbye\n");
  EXPECT_EQ(runs_of(table), Lines{"nodes=12 21600s"});
  EXPECT_EQ(table.time_unit, "simulated year");
  EXPECT_EQ(read(small_log("vasp.out")).program, "VASP");
  for (const auto& [line, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "ocean.toml:1: this program has no pattern for time"},
           {"time = 'took'", "ocean.toml:6: time has no group"},
           {"time = '(a'", "ocean.toml:6: this is not a regular expression"},
           {"tiem = '(a)'", "did you mean 'time'"},
           {"time.mean = '(a)'", "time.sum"},
           {"unit = 'furlongs'", "give one such as"}}) {
    folder_.write("ocean.toml", patterns + line);
    EXPECT_TRUE(contains(refusal_to_read("ocean\n"), message));
  }
}

struct SampleLogs {
  std::string folder;
  std::string extension;
  /// Whether the logs state their nodes.
  bool has_nodes;
  long ranks_per_node;
  long steps;
  /// As the logs print them, by nodes.
  std::map<long, std::vector<double>> seconds;
};

const std::vector<SampleLogs> sample_logs{
    {"gromacs",
     "log",
     true,
     32,
     10'001,
     {{1, {1816.253}},
      {2, {914.371}},
      {4, {446.461}},
      {8, {226.524}},
      {16, {136.743}},
      {32, {78.672}},
      {64, {37.751}},
      {128, {31.632}},
      {256, {27.048}}}},
    {"lammps",
     "out",
     false,
     88,
     100,
     {{4, {69.5054, 65.6166, 72.9511, 68.5778, 62.2796}},
      {8, {39.1428, 37.5079, 38.2343, 37.7975, 37.3517}},
      {16, {30.7288, 24.7282, 26.0234, 24.6604, 25.8762}},
      {32, {27.7388, 21.4391, 20.2462, 20.9362, 20.9866}},
      {64, {33.52, 28.6056, 25.1375, 27.1972, 26.8071}},
      {128, {35.8604, 36.3663, 38.6452, 33.2178, 36.2409}}}},
    {"cp2k", "out", false, 32, 7, {{32, {200.834}}, {64, {133.524}}, {128, {103.082}}}},
    {"castep",
     "castep",
     false,
     36,
     11,
     {{1, {1214.31}}, {2, {594.57}}, {4, {372.37}}, {8, {246.63}}, {16, {250.15}}}},
    {"openfoam",
     "out",
     true,
     64,
     200,
     {{1, {1834.8}},
      {2, {913.87}},
      {4, {474.31}},
      {8, {239.77}},
      {16, {140.03}},
      {32, {69.3}},
      {64, {55.69}}}},
    {"vasp", "out", false, 64, 10, {{1, {2670.496}}, {2, {1530.125}}, {4, {931.493}}}}};

TEST_F(ProgramLog, RealLogsGiveWhatTheyState) {
  SKIP_WITHOUT_SHARED_DATA();
  for (const SampleLogs& logs : sample_logs) {
    Lines files;
    for (const auto& [nodes, seconds] : logs.seconds) {
      files.push_back(shared_dir() / "samples/program-logs" / logs.folder /
                      fmt::format("{}-nodes.{}", nodes, logs.extension));
    }
    const Tables tables =
        read_files(files, {logs.has_nodes ? std::nullopt : std::optional(logs.ranks_per_node)});
    for (std::size_t index = 0; const auto& [nodes, stated] : logs.seconds) {
      const scenarios::RunTable& table = tables.at(index++);
      SCOPED_TRACE(table.file_name);
      EXPECT_EQ(table.warnings, Lines{});
      std::vector<double> seconds;
      for (const scenarios::Row& row : table.rows) {
        seconds.push_back(row.seconds.value());
        EXPECT_EQ(row.run.nodes, nodes);
        EXPECT_EQ(row.run.ranks(), nodes * logs.ranks_per_node);
        EXPECT_EQ(row.run.steps, logs.steps);
        EXPECT_FALSE(row.run.on_gpu());
        double in_phases = 0;
        for (const auto& [name, phase] : row.phase_seconds) in_phases += phase;
        // OpenFOAM has no timers, and those of VASP leave out its set-up.
        if (logs.folder == "openfoam") continue;
        EXPECT_NEAR(in_phases / *row.seconds, 1, logs.folder == "vasp" ? 0.12 : 0.01);
      }
      EXPECT_EQ(seconds, stated);
    }
  }
}

}  // namespace
}  // namespace orrery::testing
