#include <otf2/otf2.h>

#include <array>

#include "scenarios/recording/matching.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using namespace recording;
namespace fs = std::filesystem;

void check(OTF2_ErrorCode code) { ASSERT_EQ(code, OTF2_SUCCESS); }

enum Region : std::uint8_t {
  solve,
  init,
  irecv,
  isend,
  waitall,
  sendrecv,
  allreduce_region,
  bcast_region,
  put_region,
  finalize_region,
  named_like_mpi
};
constexpr std::array region_names{"solve",       "MPI_Init",     "MPI_Irecv",       "MPI_Isend",
                                  "MPI_Waitall", "MPI_Sendrecv", "MPI_Allreduce",   "MPI_Bcast",
                                  "MPI_Put",     "MPI_Finalize", "mpi_solver::step"};
constexpr std::uint32_t ranks = 3;
enum Communicator : std::uint8_t { world, reversed };

/// Three ranks in a ring, as Score-P would trace them. A tick is a microsecond, and a call takes
/// two.
class Otf2 : public ::testing::Test {
 protected:
  void write(bool loses_a_send = false) {
    const std::unique_ptr<OTF2_Archive, decltype(&OTF2_Archive_Close)> archive(
        OTF2_Archive_Open(trace_.c_str(), "traces", OTF2_FILEMODE_WRITE, 1 << 20, 1 << 22,
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE),
        OTF2_Archive_Close);
    static constexpr OTF2_FlushCallbacks flush{[](auto...) -> OTF2_FlushType { return OTF2_FLUSH; },
                                               nullptr};
    check(OTF2_Archive_SetFlushCallbacks(archive.get(), &flush, nullptr));
    check(OTF2_Archive_SetSerialCollectiveCallbacks(archive.get()));
    check(OTF2_Archive_SetCreator(archive.get(), "Score-P 8.4"));
    check(OTF2_Archive_OpenEvtFiles(archive.get()));
    std::array<std::uint64_t, ranks> counts{};
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
      OTF2_EvtWriter* events = OTF2_Archive_GetEvtWriter(archive.get(), locations_.at(rank));
      write_events(events, rank, loses_a_send && rank == 0);
      check(OTF2_EvtWriter_GetNumberOfEvents(events, &counts.at(rank)));
      check(OTF2_Archive_CloseEvtWriter(archive.get(), events));
    }
    check(OTF2_Archive_CloseEvtFiles(archive.get()));
    write_definitions(OTF2_Archive_GetGlobalDefWriter(archive.get()), counts);
  }

  const TemporaryFolder folder_;
  const fs::path trace_ = folder_ / "scorep";

 private:
  static void write_events(OTF2_EvtWriter* to, std::uint32_t rank, bool loses_a_send) {
    const std::uint32_t next = (rank + 1) % ranks;
    const std::uint32_t last = (rank + ranks - 1) % ranks;
    OTF2_TimeStamp now = 5000;
    const auto call = [&](
                          Region region, const std::function<void()>& inside = [] {}) {
      check(OTF2_EvtWriter_Enter(to, nullptr, now++, region));
      inside();
      check(OTF2_EvtWriter_Leave(to, nullptr, ++now, region));
    };
    check(OTF2_EvtWriter_Enter(to, nullptr, 0, solve));
    call(init);
    check(OTF2_EvtWriter_BufferFlush(to, nullptr, now + 100, now + 400));
    now += 1000;
    call(named_like_mpi);
    call(irecv, [&] { check(OTF2_EvtWriter_MpiIrecvRequest(to, nullptr, now, 71)); });
    call(isend, [&] {
      if (!loses_a_send)
        check(OTF2_EvtWriter_MpiIsend(to, nullptr, now, next, world, 4, 100'000, 72));
    });
    call(waitall, [&] {
      check(OTF2_EvtWriter_MpiIsendComplete(to, nullptr, now, 72));
      check(OTF2_EvtWriter_MpiIrecv(to, nullptr, now, last, world, 4, 100'000, 71));
    });
    call(sendrecv, [&] {
      check(OTF2_EvtWriter_MpiSend(to, nullptr, now, 2 - next, reversed, 5, 200'000));
      check(OTF2_EvtWriter_MpiRecv(to, nullptr, now, 2 - last, reversed, 5, 200'000));
    });
    now += 500;
    call(allreduce_region, [&] {
      check(OTF2_EvtWriter_MpiCollectiveEnd(to, nullptr, now, OTF2_COLLECTIVE_OP_ALLREDUCE, world,
                                            OTF2_UNDEFINED_UINT32, 24, 24));
    });
    call(bcast_region, [&] {
      check(OTF2_EvtWriter_MpiCollectiveEnd(to, nullptr, now, OTF2_COLLECTIVE_OP_BCAST, reversed, 0,
                                            rank == 2 ? 120 : 0, 40));
    });
    call(put_region);
    call(finalize_region);
    check(OTF2_EvtWriter_Leave(to, nullptr, now + 9000, solve));
  }

  void write_definitions(OTF2_GlobalDefWriter* to,
                         const std::array<std::uint64_t, ranks>& counts) const {
    check(OTF2_GlobalDefWriter_WriteClockProperties(to, 1'000'000, 0, 20'000,
                                                    OTF2_UNDEFINED_TIMESTAMP));
    for (std::uint32_t region = 0; region < region_names.size(); ++region) {
      check(OTF2_GlobalDefWriter_WriteString(to, region, region_names.at(region)));
      check(OTF2_GlobalDefWriter_WriteRegion(
          to, region, region, region, 0, OTF2_REGION_ROLE_FUNCTION,
          region == solve || region == named_like_mpi ? OTF2_PARADIGM_USER : OTF2_PARADIGM_MPI,
          OTF2_REGION_FLAG_NONE, 0, 0, 0));
    }
    for (std::uint32_t rank = 0; rank < ranks; ++rank)
      check(OTF2_GlobalDefWriter_WriteLocation(
          to, locations_.at(rank), 0, OTF2_LOCATION_TYPE_CPU_THREAD, counts.at(rank), rank));
    using Members = std::array<std::uint64_t, ranks>;
    for (std::uint32_t group = 0;
         const Members& members : {Members{0, 1, 2}, Members{2, 1, 0}, locations_}) {
      const auto type = group == 2 ? OTF2_GROUP_TYPE_COMM_LOCATIONS : OTF2_GROUP_TYPE_COMM_GROUP;
      check(OTF2_GlobalDefWriter_WriteGroup(to, group++, 0, type, OTF2_PARADIGM_MPI,
                                            OTF2_GROUP_FLAG_NONE, ranks, members.data()));
    }
    for (const Communicator each : {world, reversed})
      check(OTF2_GlobalDefWriter_WriteComm(to, each, 0, each, OTF2_UNDEFINED_COMM,
                                           OTF2_COMM_FLAG_NONE));
  }

  const std::array<std::uint64_t, ranks> locations_{7, 3, 5};
};

TEST_F(Otf2, GivesTheCallsAndTheTimeBetweenThem) {
  write();
  const Recording recording = read_recording(trace_);
  EXPECT_EQ(recording.totals.calls, 3 * 6);
  EXPECT_EQ(recording.totals.messages, 3 * 2);
  EXPECT_EQ(recording.totals.message_bytes, 3 * 300'000);
  // The user's function mpi_solver::step takes two microseconds, and the tracer's flush 300.
  EXPECT_NEAR(recording.totals.computing_seconds, 3 * (1502e-6 - 300e-6), 1e-9);
  EXPECT_NEAR(recording.totals.unmodelled_seconds, 3 * 2e-6, 1e-9);
  EXPECT_TRUE(contains(recording.warnings().at(0), "measured length: 3 calls of MPI_Put"));
  std::vector<std::pair<int, long>> collectives;
  for (const Event& event : recording.ranks[2].events) {
    if (is_send(event.operation)) {
      EXPECT_EQ(event.peer, 0);
    }
    if (is_collective(event.operation)) collectives.emplace_back(event.peer, event.bytes);
  }
  EXPECT_EQ(collectives, (decltype(collectives){{none, 8}, {2, 40}}));
  EXPECT_EQ(recording.site_name(recording.ranks[0].events[0].site), "MPI_Irecv in solve");
  EXPECT_EQ(match(recording, 0).buffered_messages, 0);
  const ProcessResult result = run_orrery({"explain", "--recording", trace_ / "traces.otf2",
                                           "--platform", "mi210", "--set", "ranks_per_node=1"});
  EXPECT_TRUE(contains(result.output, "MPI_Waitall in solve")) << result.errors;
}

TEST_F(Otf2, ATraceThatCannotCompleteNamesTheStuckRank) {
  write(true);
  const ProcessResult result =
      run_orrery({"predict", "--recording", trace_, "--platform", "mi210"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_TRUE(
      contains(result.errors, "rank 1 waits in MPI_Waitall in solve for rank 0 to send tag 4"));
}

TEST_F(Otf2, ACutOrMissingFileIsRefused) {
  write();
  for (const char* name : {"traces/3.evt", "traces.def", "traces.otf2"}) {
    const std::string whole = read_file(trace_ / name, 1 << 24);
    for (const std::size_t length : {std::size_t{0}, whole.size() / 4, whole.size() / 2}) {
      write_file(trace_ / name, whole.substr(0, length));
      EXPECT_TRUE(contains(refusal([&] { read_recording(trace_); }), "is not a usable OTF2 trace"))
          << name << length;
    }
    write_file(trace_ / name, whole);
  }
  fs::remove(trace_ / "traces/3.evt");
  EXPECT_TRUE(
      contains(refusal([&] { read_recording(trace_); }), "the events of rank 1 are missing"));
}

}  // namespace
}  // namespace orrery::testing
