// How the real programs share out one node, and what they notice of other jobs on it.

#include <algorithm>
#include <numeric>
#include <random>

#include "real/binding.hpp"
#include "real/cpu_meter.hpp"
#include "real/starpu/version.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using Cpus = std::vector<int>;
using real::cpus_of_rank;

std::set<int> listed(const char* list) {
  const Cpus cpus = real::cpus_in_list(list);
  return {cpus.begin(), cpus.end()};
}

TEST(Binding, ReadsTheKernelsLists) {
  EXPECT_EQ(real::cpus_in_list("0-2,7,64-65"), (Cpus{0, 1, 2, 7, 64, 65}));
  EXPECT_EQ(real::cpus_in_list(""), Cpus{});
}

TEST(Binding, RanksDivideTheCpusBesideTheirGpus) {
  const Cpus all{0, 1, 2, 3, 4, 5, 6, 7};
  const std::vector near{listed("4-7"), listed("0-3"), listed("4-7"), listed("0-3")};
  EXPECT_EQ(cpus_of_rank(0, all, near, 3), (Cpus{4, 5}));
  EXPECT_EQ(cpus_of_rank(1, all, near, 3), (Cpus{0, 1}));
  EXPECT_EQ(cpus_of_rank(2, all, near, 3), (Cpus{6, 7}));
  EXPECT_EQ(cpus_of_rank(3, all, near, 3), (Cpus{2, 3}));
}

TEST(Binding, TooFewCpusBesideTheGpusGivePlainBlocks) {
  const Cpus all{0, 1, 2, 3, 4, 5, 6, 7};
  for (const std::set<int>& near : {listed("4-7"), listed("8-15"), listed("")}) {
    EXPECT_EQ(cpus_of_rank(0, all, {near, near}, 3), (Cpus{0, 1, 2, 3}));
  }
}

TEST(Binding, EveryRankGetsCpusOfItsOwnOnAnyNode) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<std::set<int>> near(1 + random() % 6);
    Cpus all(near.size() + random() % 20);
    std::iota(all.begin(), all.end(), 0);
    for (std::set<int>& cpus : near) {
      const int first = 4 * static_cast<int>(random() % 4);
      for (int count = 4 << random() % 2; count-- > 0;) cpus.insert(first + count);
    }
    std::set<int> taken;
    for (long rank = 0; rank < std::ssize(near); ++rank) {
      const Cpus own = cpus_of_rank(rank, all, near, 1);
      EXPECT_FALSE(own.empty());
      for (const int cpu : own) EXPECT_TRUE(cpu < std::ssize(all) && taken.insert(cpu).second);
    }
  }
}

TEST(LostCpuShare, CountsOnlyWaitsForOtherJobs) {
  const auto lost = [](const std::vector<real::CpuUse>& uses) {
    return real::lost_cpu_share(uses);
  };
  // Four processes that fill two cores between them, and then get only three quarters of them.
  EXPECT_EQ(lost(std::vector<real::CpuUse>(4, {1, 2, 0.5, 0.5})), 0);
  EXPECT_EQ(lost(std::vector<real::CpuUse>(4, {1, 2, 0.375, 0.625})), 0.5);
  // One that sleeps has lost nothing, and one slow rank among many holds up all.
  EXPECT_EQ(lost({{1, 8, 0.1, 0}}), 0);
  EXPECT_EQ(lost({{1, 1, 1, 0}, {2, 1, 0.5, 0.5}, {3, 1, 1, 0}}), 0.5);
  // Two threads on one core, beside an idle one.
  EXPECT_EQ(lost({{1, 1, 1, 0.5}}), 0);
  EXPECT_EQ(lost({{.busy_cores = 1, .used_cores = 0.7, .waiting_share = 0, .stolen_share = 0.3}}),
            0.3);
  EXPECT_EQ(lost({{1, 1, 0.5, -1}}), std::nullopt);
}

TEST(StarpuVersion, SeveralAmdGpusNeedARepairedRelease) {
  using real::starpu::require_sound_hip_scheduling;
  const std::string message = refusal([] { require_sound_hip_scheduling({1, 4, 7}, 4); });
  EXPECT_TRUE(contains(message, "StarPU 1.4.7"));
  EXPECT_TRUE(contains(message, "scripts/build-starpu hip"));
  EXPECT_NO_THROW(require_sound_hip_scheduling({1, 4, 7}, 1));
  EXPECT_NO_THROW(require_sound_hip_scheduling({1, 4, 12}, 4));
  EXPECT_NO_THROW(require_sound_hip_scheduling({1, 5, 0}, 4));
}

}  // namespace
}  // namespace orrery::testing
