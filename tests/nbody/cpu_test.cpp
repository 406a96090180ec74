#include <hwy/targets.h>

#include "nbody/cpu/kernels.hpp"
#include "tests/nbody/force_contract.hpp"

namespace orrery::nbody {
namespace {

void check_kernels(long threads) {
  CpuKernels kernels(threads);
  const auto run = [&](const auto& job) { kernels.run(job); };
  for (const bool symmetric : {false, true}) {
    SCOPED_TRACE(symmetric ? "symmetric" : "one-sided");
    contract::check_any_count<float>(run, symmetric);
    contract::check_any_count<double>(run, symmetric);
  }
}

contract::Vectors<float> forces(long threads, bool symmetric, long first = 0) {
  const auto bodies = contract::awkward_bodies<float>(3000, 1);
  contract::Vectors<float> accelerations(3000);
  CpuKernels(threads).run(ForceJob<float>{bodies.data() + first, 3000 - first, bodies.data(), 3000,
                                          accelerations.data() + first, 0.05, false, symmetric});
  return accelerations;
}

TEST(CpuForces, MatchAPlainSumWithEveryInstructionSet) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(cpu_instruction_set());
    EXPECT_EQ(cpu_instruction_set(), hwy::TargetName(target));
    check_kernels(1);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(CpuForces, MatchAPlainSumOnOddAndEvenThreadCounts) {
  for (const long threads : {2, 3, 4}) check_kernels(threads);
}

TEST(CpuForces, OneSidedBitsDependOnNeitherThreadsNorTheOtherTargets) {
  EXPECT_EQ(forces(1, false), forces(3, false));
  const auto all = forces(1, false);
  const auto some = forces(1, false, 1001);
  EXPECT_TRUE(std::equal(all.begin() + 1001, all.end(), some.begin() + 1001));
}

TEST(CpuForces, SymmetricBitsRepeatForOneThreadCount) {
  EXPECT_EQ(forces(4, true), forces(4, true));
}

TEST(CpuForces, RefuseJobsThatWouldGiveNonsense) {
  Vec4<float> bodies[2] = {};
  Vec4<float> out[2] = {};
  EXPECT_THROW(CpuKernels().run(ForceJob<float>{bodies, 2, bodies, 2, out, 0}),
               std::invalid_argument);
  EXPECT_THROW(CpuKernels().run(ForceJob<float>{bodies, 1, bodies + 1, 1, out, 0.1, false, true}),
               std::invalid_argument);
}

}  // namespace
}  // namespace orrery::nbody
