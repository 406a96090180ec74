#include <numeric>

#include <fmt/format.h>

#include "model/inventory.hpp"
#include "real/devices/cpu.hpp"
#include "scenarios/forms/phase_program.hpp"
#include "tests/described.hpp"
#include "tests/real/launching.hpp"

namespace orrery::testing {
namespace {

using scenarios::Counts;

Counts modelled(const scenarios::Run& run) {
  Counts counts;
  for (const model::PhaseInventory& phase : model::inventory_of(run))
    counts += {0, std::lround(phase.messages), std::lround(phase.message_bytes)};
  return counts;
}

/// All that Open MPI's own monitoring saw of a launch, with its library's messages.
Counts monitored(const scenarios::Run& run) {
  const TemporaryFolder folder;
  const Launched launched =
      launch_runs({run}, "",
                  {{"OMPI_MCA_pml_monitoring_enable", "2"},
                   {"OMPI_MCA_pml_monitoring_enable_output", "3"},
                   {"OMPI_MCA_pml_monitoring_filename", folder / "rank"},
                   // `linear` sends the same by persistent requests, which the monitoring misses.
                   {"OMPI_MCA_coll_tuned_use_dynamic_rules", "1"},
                   {"OMPI_MCA_coll_tuned_alltoall_algorithm", "linear_sync"}});
  EXPECT_EQ(launched.failure, "");
  Counts counts;
  for (long rank = 0; rank < run.ranks(); ++rank) {
    for (const std::string& line :
         split(read_file(folder / fmt::format("rank.{}.prof", rank), 1 << 20), '\n')) {
      const std::vector<std::string> cells = split(line, '\t');
      if (cells.size() < 5 || (cells[0] != "I" && cells[0] != "E") || cells[1] == cells[2])
        continue;
      counts += {0, std::stol(cells[4]), std::stol(cells[3])};
    }
  }
  return counts;
}

std::string library_setting() {
  const calibrate::Launcher launcher({.program_folder = build_dir() / "libexec/orrery"});
  return fmt::format("library={}", name_of(launcher.installation().facts().library()));
}

class StandInOfAStart : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, StandInOfAStart, ::testing::ValuesIn(start_kinds()),
                         [](const auto& each) { return each.param; });

// Two lengths share their set-up and their one step of warming up, so the difference is all steps.
TEST_P(StandInOfAStart, SendsWhatTheModelCounts) {
  if (library_setting() != "library=openmpi") GTEST_SKIP() << "built with another MPI";
  const InUse app(start_text(GetParam()));
  const std::string small = GetParam() == "training" ? "parameters=48000 tokens=1 buckets=4"
                            : GetParam() == "molecular_dynamics" ? "atoms=8000 rebuild_steps=5"
                                                                 : "side=48";
  for (const long ranks : {6, 8}) {
    const auto run_of = [&](long steps) {
      return app.run(fmt::format("{} ranks_per_node={} steps={}", small, ranks, steps));
    };
    const Counts few = monitored(run_of(2));
    const Counts many = monitored(run_of(13));
    EXPECT_GT(many.messages, few.messages);
    EXPECT_EQ(many.messages - few.messages,
              modelled(run_of(13)).messages - modelled(run_of(2)).messages)
        << ranks;
    EXPECT_EQ(many.message_bytes - few.message_bytes,
              modelled(run_of(13)).message_bytes - modelled(run_of(2)).message_bytes)
        << ranks;
  }
}

/// Uneven, changing, overlapped from one step into the next, and with all algorithms named.
constexpr std::string_view awkward = R"toml(name = "awkward"
axes = 2
periodic = [true, false]
memory = 4096
[[phase]]
name = "work"
work = "100 * (1 + rank)"
bytes_per_unit = 16
[[phase]]
name = "uneven"
halo = ["700000 * x + step", "y == 0 ? 64 : 0"]
corners = 8
by_axis = true
overlap = true
[[phase]]
name = "turn"
shift = [2, 0]
bytes = 0
[[phase]]
name = "rows"
collective = "allgather"
algorithm = "bruck"
along = "x"
bytes = 100
[[phase]]
name = "late"
collective = "allreduce"
algorithm = "recursive_doubling"
bytes = 40
every = 2
overlap = true
)toml";

void expect_modelled_counts(const std::vector<scenarios::Run>& runs, const std::string& program) {
  const Launched launched = launch_runs(runs, program);
  ASSERT_EQ(launched.failure, "");
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const scenarios::Result& result = launched.results[i];
    EXPECT_EQ(result.counts.messages, modelled(runs[i]).messages) << describe(runs[i]);
    EXPECT_EQ(result.counts.message_bytes, modelled(runs[i]).message_bytes) << describe(runs[i]);
    const double in_phases = std::reduce(result.phase_seconds.begin(), result.phase_seconds.end());
    EXPECT_TRUE(in_phases > 0 && in_phases <= result.seconds) << describe(runs[i]);
  }
}

TEST(StandIn, RunsAnAwkwardDescriptionInEveryMode) {
  const InUse app(awkward);
  std::vector<scenarios::Run> runs;
  for (const char* mode : {"blocking", "nonblocking", "persistent"})
    runs.push_back(app.run(fmt::format("ranks_per_node=8 grid=3x2 steps=5 mode={}", mode)));
  expect_modelled_counts(runs, "");
}

TEST(StandIn, RunsOnGpusThatDeferTheirWork) {
  const InUse app(awkward);
  std::vector<scenarios::Run> runs;
  for (const char* transfer : {"staged", "pipelined"})
    runs.push_back(app.run(fmt::format(
        "ranks_per_node=4 workers_per_node=4 device=gpu steps=5 transfer={}", transfer)));
  expect_modelled_counts(runs, ORRERY_MOCK_GPU_PROGRAM);
}

TEST(StandIn, OverlapsEveryCollectiveOfTheLibrary) {
  std::string text = "name = 'all'\n";
  for (const std::string_view kind : scenarios::names<scenarios::CollectiveKind>) {
    text += fmt::format(
        "[[phase]]\nname = '{0}'\ncollective = '{0}'\nbytes = 40\noverlap = true\n"
        "[[phase]]\nname = 'beside'\ncollective = 'bcast'\nbytes = 4\n",
        kind);
  }
  const InUse app(text);
  const Launched launched = launch_runs({app.run("ranks_per_node=3 steps=3")});
  ASSERT_EQ(launched.failure, "");
  EXPECT_GT(std::ranges::min(launched.results.front().phase_seconds), 0);
}

TEST(StandIn, ItsKernelReadsAndWritesTheStatedBytes) {
  const InUse app(awkward);
  for (const long threads : {1, 3}) {
    const auto device = real::make_cpu_device(app.run("steps=1"), threads);
    std::vector<double> numbers(999);
    const real::Operand operand{reinterpret_cast<std::byte*>(numbers.data()),
                                8 * std::ssize(numbers)};
    real::Launch launch{.call = {}, .operands = {&operand, 1}};
    launch.call.add({});
    launch.call.pack(scenarios::StandInCall{.flops = 1e5, .bytes = 16 * 2700, .launches = 9});
    device->launch({&launch, 1});
    EXPECT_EQ(std::reduce(numbers.begin(), numbers.end()), 2700);
    EXPECT_EQ(std::ranges::min(numbers), 2);
    EXPECT_EQ(std::ranges::max(numbers), 3);
  }
}

}  // namespace
}  // namespace orrery::testing
