#include <fstream>
#include <random>
#include <set>

#include <fmt/format.h>

#include "scenarios/recording/matching.hpp"
#include "scenarios/recording/reader.hpp"
#include "scenarios/recording/writer.hpp"
#include "support/cpus.hpp"
#include "support/text.hpp"
#include "tests/record/recorded.hpp"

namespace orrery::testing {
namespace {

using namespace recording;
using enum Operation;
namespace fs = std::filesystem;

class UnderEachMpi : public Recorded, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { SKIP_WITHOUT_MPI(GetParam()); }

  Words calls(const std::string& part, long ranks = 4) const {
    return launcher(ranks, GetParam()) + Words{program("every_call", GetParam()), part};
  }
};

TEST_P(UnderEachMpi, EveryMessageHasItsPeerTagAndBytes) {
  const Recording recording = record(calls("messages"));
  EXPECT_EQ(name_of(recording.library), GetParam());
  const std::multiset<int> tags{1, 2, 3, 4, 5, 6, 10, 11, 12, 13, 14, 15, 16, 20, 21, 22, 23, 30};
  for (int rank = 0; rank < 4; ++rank) {
    std::multiset<int> sent;
    std::multiset<int> received;
    long waits = 0;
    long requests = 0;
    for (const Event& event : recording.ranks[rank].events) {
      if (is_send(event.operation)) {
        sent.insert(event.tag);
        EXPECT_EQ(event.peer, (rank + 1) % 4);
        EXPECT_EQ(event.bytes, 4 * event.tag);
        EXPECT_EQ(event.operation, event.tag == 2   ? synchronous_send
                                   : event.tag == 3 ? buffered_send
                                                    : send);
      } else if (event.operation == receive) {
        received.insert(event.tag);
        EXPECT_EQ(event.peer, (rank + 3) % 4);
      }
      waits += event.operation == wait ? 1 : 0;
      requests += event.operation <= receive && event.request != none ? 1 : 0;
    }
    EXPECT_EQ(sent, tags);
    EXPECT_EQ(received, tags);
    EXPECT_EQ(waits, requests);
    EXPECT_EQ(std::ranges::count(recording.ranks[rank].events, probe, &Event::operation), 4);
  }
  EXPECT_EQ(match(recording, 1000).unreceived_messages, 0);
}

TEST_P(UnderEachMpi, PersistentRequestsCountAtEachStart) {
  const Recording recording = record(calls("persistent"));
  EXPECT_EQ(recording.totals.messages, 4 * 3);
  EXPECT_EQ(recording.totals.message_bytes, 4 * 3 * 28);
  EXPECT_EQ(match(recording, 0).unreceived_messages, 0);
}

TEST_P(UnderEachMpi, CollectivesHaveTheirRootsAndSizes) {
  const Recording recording = record(calls("collectives"));
  std::vector<std::tuple<Operation, int, long>> seen;
  std::vector<std::pair<int, long>> shares;
  for (const Event& event : recording.ranks[3].events) {
    if (is_collective(event.operation))
      seen.emplace_back(event.operation, event.peer, event.bytes / 4);
    for (const Share& share : recording.ranks[3].shares_of(event))
      shares.emplace_back(share.peer, share.bytes / 4);
  }
  EXPECT_EQ(seen, (decltype(seen){{barrier, none, 0},
                                  {bcast, 1, 2},
                                  {reduce, 2, 3},
                                  {allreduce, none, 4},
                                  {scan, none, 5},
                                  {gather, 3, 0},
                                  {gather, 0, 6},
                                  {scatter, 0, 7},
                                  {scatter, 0, 6},
                                  {allgather, none, 8},
                                  {allgather, none, 3},
                                  {alltoall, none, 9},
                                  {exchange, none, 0},
                                  {reduce_scatter, none, 12},
                                  {reduce_scatter, none, 40},
                                  {allreduce, none, 11},
                                  {allreduce, none, 1},
                                  {exchange, none, 0}}));
  EXPECT_EQ(shares, (decltype(shares){{0, 1}, {1, 2}, {2, 3}, {3, 6}, {2, 12}}));
  const ProcessResult replayed = run_orrery(
      {"predict", "--recording", out_, "--platform", "mi210", "--set", "ranks_per_node=1"});
  EXPECT_EQ(replayed.exit_code, 0) << replayed.errors;
}

TEST_P(UnderEachMpi, RareCommunicatorsThreadsAndCallsOfMpi4AreKept) {
  const ProcessResult result = run_recorded(calls("rare"));
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  const Recording recording = read_recording(out_);
  const bool has_mpi_4 = std::stol(result.output) >= 4;
  std::vector<int> targets;
  long persistent_sums = 0;
  for (const Event& event : recording.ranks[2].events) {
    if (is_send(event.operation)) targets.push_back(event.peer);
    for (const Share& share : recording.ranks[2].shares_of(event)) targets.push_back(share.peer);
    persistent_sums +=
        event.operation == allreduce && event.bytes == 20 && event.request != none ? 1 : 0;
  }
  EXPECT_EQ(targets, std::vector(has_mpi_4 ? 5 : 3, 3));
  EXPECT_EQ(persistent_sums, has_mpi_4 ? 1 : 0);
  EXPECT_EQ(match(recording, 0).unreceived_messages, 0);
}

TEST_P(UnderEachMpi, OneSidedTransfersHaveTheirTargetsAndEnd) {
  const Recording recording = record(calls("one_sided"));
  std::vector<std::pair<Operation, long>> seen;
  long unfinished = 0;
  for (const Event& event : recording.ranks[1].events) {
    unfinished += is_one_sided(event.operation) ? 1 : event.operation == wait ? -1 : 0;
    if (!is_one_sided(event.operation)) continue;
    EXPECT_EQ(event.peer, 2);
    seen.emplace_back(event.operation, event.bytes / 4);
  }
  EXPECT_EQ(seen, (decltype(seen){{put, 2}, {get, 3}, {put, 4}, {get, 1}, {get, 5}}));
  EXPECT_EQ(unfinished, 0);
  EXPECT_EQ(recording.totals.unmodelled_seconds, 0);
  EXPECT_EQ(match(recording, 0).unreceived_messages, 0);
}

TEST_P(UnderEachMpi, OutputAndExitCodePassThrough) {
  const ProcessResult result = run_recorded(calls("messages", 1));
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_TRUE(result.output.starts_with("four ranks and one part, please\n")) << result.output;
  EXPECT_EQ(read_recording(out_).rank_count(), 1);
}

TEST_P(UnderEachMpi, AKilledRunSaysWhereItsRanksWereStuck) {
  ProcessRequest request = request_for(record_command(calls("deadlock")));
  request.should_stop = [&] {
    return std::ranges::all_of(std::array{0, 1, 2, 3}, [&](long rank) {
      const fs::path file = fs::path(out_) / activity_name(rank);
      return fs::exists(file) && read_file(file, 100).starts_with("MPI_Recv");
    });
  };
  EXPECT_NE(run_process(request).exit_code, 0);
  const ProcessResult result = run_orrery({"predict", "--recording", out_, "--platform", "mi210"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_TRUE(
      contains(result.errors, "is incomplete, since 4 of 4 ranks never reached MPI_Finalize"));
  EXPECT_TRUE(contains(result.errors, "rank 2 was stuck in MPI_Recv with rank 1, tag 13"));
}

TEST_P(UnderEachMpi, AllThreeFortranBindingsAreSeenOnce) {
  for (const auto& [uses, includes, type] : {std::tuple("", "include 'mpif.h'", "integer"),
                                             {"use mpi", "", "integer"},
                                             {"use mpi_f08", "", "type(MPI_Request)"}}) {
    const std::string source = folder_.write("ring.f90", fmt::format(R"(program ring
{}
implicit none
{}
{} :: request
integer :: error, rank, mine(5), theirs(5)
call MPI_Init(error)
call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
mine = rank
call MPI_Irecv(theirs, 5, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, request, error)
call MPI_Send(mine, 5, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, error)
call MPI_Wait(request, MPI_STATUS_IGNORE, error)
call MPI_Allreduce(MPI_IN_PLACE, theirs, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
call MPI_Finalize(error)
if (theirs(1) /= 1) stop 1
end
)",
                                                                     uses, includes, type));
    const ProcessResult built =
        run_process({.arguments = {"mpif90." + GetParam(), source, "-o", folder_ / "ring"}});
    if (run_process({.arguments = {"gfortran", "--version"}}).exit_code != 0)
      GTEST_SKIP() << "gfortran is not installed";
    ASSERT_EQ(built.exit_code, 0) << built.errors;
    const Recording recording = record(launcher(2, GetParam()) + Words{folder_ / "ring"});
    EXPECT_EQ(recording.totals.calls, 8) << uses;
    EXPECT_EQ(recording.totals.message_bytes, 40) << uses;
    const std::vector<Event>& events = recording.ranks[0].events;
    EXPECT_EQ(events.at(0).peer, 1);
    EXPECT_EQ(events.at(3).bytes, 12);
    EXPECT_TRUE(recording.site_name(events[1].site).starts_with("MPI_Send in ring+0x"))
        << recording.site_name(events[1].site);
  }
}

INSTANTIATE_TEST_SUITE_P(Record, UnderEachMpi, ::testing::Values("openmpi", "mpich"),
                         [](const auto& each) { return each.param; });

class Record : public Recorded {
 protected:
  void SetUp() override { SKIP_WITHOUT_MPI("openmpi"); }

  void expect_as_monitored(long ranks, const Words& command) {
    const Recording recording =
        record(launcher(ranks) +
               Words{"--mca", "pml_monitoring_enable", "2", "--mca", "pml_monitoring_enable_output",
                     "3", "--mca", "pml_monitoring_filename", folder_ / "rank"} +
               command);
    using Traffic = std::map<std::pair<long, long>, std::pair<long, long>>;
    Traffic monitored;
    Traffic recorded;
    for (long rank = 0; rank < ranks; ++rank) {
      for (const std::string& line :
           split(read_file(folder_ / fmt::format("rank.{}.prof", rank), 1 << 20), '\n')) {
        const Words cells = split(line, '\t');
        if (cells.size() >= 5 && cells[0] == "E")
          monitored[{rank, std::stol(cells[2])}] = {std::stol(cells[4]), std::stol(cells[3])};
      }
      for (const Event& event : recording.ranks[rank].events) {
        if (!is_send(event.operation)) continue;
        ++recorded[{rank, event.peer}].first;
        recorded[{rank, event.peer}].second += event.bytes;
      }
    }
    EXPECT_FALSE(monitored.empty());
    EXPECT_EQ(recorded, monitored);
    EXPECT_EQ(match(recording, 65536).unreceived_messages, 0);
  }
};

TEST_F(Record, CountsWhatOpenMpiMonitorsOfEveryCall) {
  expect_as_monitored(4, {program("every_call"), "messages"});
}

TEST_F(Record, CountsWhatOpenMpiMonitorsOfLammps) {
  SKIP_WITHOUT_SHARED_DATA();
  if (!has_lammps()) GTEST_SKIP() << "LAMMPS is not installed";
  expect_as_monitored(6, lammps(8, 40));
}

TEST_F(Record, CountsWhatOpenMpiMonitorsOfFftw) {
  SKIP_WITHOUT_SHARED_DATA();
  const std::string fft = built_sample("fft3d", {"-lfftw3_mpi", "-lfftw3"});
  if (fft.empty()) GTEST_SKIP() << "FFTW is not installed";
  expect_as_monitored(6, {fft, "50", "4"});
}

TEST_F(Record, CountsWhatOpenMpiMonitorsOfHypre) {
  SKIP_WITHOUT_SHARED_DATA();
  const std::string poisson = built_sample("poisson", {"-I/usr/include/hypre", "-lHYPRE"});
  if (poisson.empty()) GTEST_SKIP() << "hypre is not installed";
  expect_as_monitored(6, {poisson, "20", "amg"});
}

TEST_F(Record, CountsWhatOpenMpiMonitorsOfMpi4py) {
  if (run_process({.arguments = {"/usr/bin/python3", "-c", "import mpi4py"}}).exit_code != 0)
    GTEST_SKIP() << "mpi4py is not installed";
  expect_as_monitored(
      3, {"/usr/bin/python3", "-c",
          "from mpi4py.MPI import COMM_WORLD as world\n"
          "after, before = (world.rank + 1) % 3, (world.rank - 1) % 3\n"
          "assert world.sendrecv([world.rank] * 9, after, source=before) == [before] * 9\n"
          "world.Sendrecv_replace(bytearray(1000), after, source=before)\n"
          "assert world.allreduce(1) == 3"});
}

TEST_F(Record, TheClockIsTheThreadsOnlyWhereRanksShareCores) {
  const std::vector<Cpu> cpus = usable_cpus();
  if (cpus.size() < 2) GTEST_SKIP() << "it needs two cores";
  const auto clock_on = [&](const std::string& list) {
    return record(launcher(2) +
                  Words{"taskset", "-c", list, program("regular_program"), "ring", "100", "4"})
        .clock;
  };
  EXPECT_EQ(clock_on(fmt::format("{},{}", cpus[0].number, cpus[1].number)), Clock::wall);
  EXPECT_EQ(clock_on(std::to_string(cpus[0].number)), Clock::thread);
}

/// The size of a rank's file with seeded times in place of the measured ones. How well those
/// compress depends on the machine's noise, which differs from one run to the next.
long bytes_with_seeded_times(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  RankReader reader(file, path);
  long bytes = 0;
  RankWriter writer(reader.header(), [&](std::string_view text) { bytes += std::ssize(text); });
  std::mt19937 random(1);
  const auto nanoseconds = [&] { return static_cast<std::int64_t>(random() % 1000); };
  while (const auto entry = reader.next()) {
    if (const auto* site = std::get_if<Site>(&*entry)) writer.add_site(*site);
    if (const auto* tally = std::get_if<Tally>(&*entry)) writer.add_tally(*tally);
    if (const auto* members = std::get_if<Members>(&*entry))
      writer.add_communicator(std::vector<int>(members->ranks.begin(), members->ranks.end()));
    if (const auto* timed = std::get_if<TimedCall>(&*entry))
      writer.add_call(timed->call, {nanoseconds(), nanoseconds(), nanoseconds()}, timed->shares);
  }
  writer.flush();
  return bytes;
}

TEST_F(Record, LoopsTakeLittleMoreThanTheirTimes) {
  const auto calls_in = [&](const char* steps) {
    return record(launcher(2) + Words{program("regular_program"), "multigrid", "16", steps})
        .totals.calls;
  };
  const auto first_rank = [&] { return fs::path(out_) / calls_name(0); };
  const long short_calls = calls_in("200");
  const long short_bytes = bytes_with_seeded_times(first_rank());
  const long long_calls = calls_in("2000");
  EXPECT_LE(bytes_with_seeded_times(first_rank()), 10 * short_bytes);
  // Its three times take a call about six bytes before they are compressed.
  EXPECT_LE(2 * static_cast<long>(fs::file_size(first_rank())), 7 * long_calls);
  EXPECT_GT(long_calls, 9 * short_calls);
}

TEST_F(Record, AnotherMpisLauncherGetsAMessage) {
  SKIP_WITHOUT_MPI("mpich");
  const ProcessResult result =
      run_recorded(launcher(2) + Words{program("regular_program", "mpich"), "growing", "4", "4"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_TRUE(contains(result.errors, "with the launcher of the program's own MPI"));
}

TEST_F(Record, AnUnknownMpiRunsOnAndGetsAMessage) {
  const ProcessResult result = run_recorded({build_dir() / "tests/record/other_mpi"});
  EXPECT_EQ(result.output, "its barrier says 42\n");
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_TRUE(contains(result.errors, "neither Open MPI nor of MPICH's family"));
}

TEST_F(Record, AProgramWithoutMpiGetsAMessageAndKeepsItsWords) {
  const ProcessResult result = run_recorded({"printf", "%s|", "--out", "a b", "[1,2]", "", "--"});
  EXPECT_EQ(result.output, "--out|a b|[1,2]||--|");
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_TRUE(contains(result.errors, "no process got through MPI_Init"));
  EXPECT_TRUE(
      contains(run_orrery({"record", "--out", out_, "--", "true"}).errors, "exists already"));
  EXPECT_EQ(run_recorded({"no-such-launcher"}).exit_code, 127);
}

TEST_F(Record, WorksUnderSrun) {
  const Words inside =
      record_command({"srun", "-n", "4", "--mpi=pmix", program("every_call"), "persistent"});
  const ProcessResult result =
      run_process(request_for(Words{source_dir() / "tests/calibrate/with-slurm"} + inside));
  if (result.exit_code == unavailable) GTEST_SKIP() << result.errors;
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  EXPECT_EQ(read_recording(out_).totals.messages, 12);
}

// Open MPI 4 refuses a mixture of -x and its list of variables.
TEST_F(Record, ReachesHostsThatDoNotInheritTheEnvironment) {
  for (const Words& exports :
       {Words{"-x", "OMP_NUM_THREADS"}, {"--mca", "mca_base_env_list", "OMP_NUM_THREADS"}}) {
    const ProcessResult result = run_on_two_hosts(
        Words{"mpiexec.openmpi", "--mca", "plm_rsh_agent", remote_shell()} + exports +
        Words{"--host", "host-1:2,host-2:2", program("every_call"), "persistent"});
    if (result.exit_code == unavailable) GTEST_SKIP() << result.errors;
    ASSERT_EQ(result.exit_code, 0) << result.errors;
    EXPECT_EQ(read_recording(out_).totals.messages, 12);
  }
}

}  // namespace
}  // namespace orrery::testing
