#include <algorithm>

#include "nbody/check.hpp"
#include "nbody/energy.hpp"
#include "nbody/gpu/energy.hpp"
#include "nbody/gpu/kernels.hpp"
#include "nbody/gpu/memory.hpp"
#include "nbody/gpu/shapes.hpp"
#include "support/error.hpp"
#include "tests/nbody/force_contract.hpp"

namespace orrery::nbody {
namespace {

class Gpu : public ::testing::Test {
  void SetUp() override {
    if (!gpu_is_present()) GTEST_SKIP() << "no GPU here";
  }
};

template <class Real>
void run_from_host(GpuKernels& kernels, const ForceJob<Real>& job) {
  using Array = GpuArray<Vec4<Real>>;
  const Array targets(std::span(job.targets, job.target_count));
  const Array sources(std::span(job.sources, job.source_count));
  const Array accelerations(std::span(job.accelerations, job.target_count));
  const Array reactions(std::span(job.reactions, job.reactions ? job.source_count : 0));
  ForceJob<Real> on_gpu = job;
  on_gpu.targets = targets.data();
  on_gpu.sources = job.sources == job.targets ? targets.data() : sources.data();
  on_gpu.accelerations = accelerations.data();
  on_gpu.reactions = job.reactions ? reactions.data() : nullptr;
  kernels.run(on_gpu);
  std::ranges::copy(accelerations.fetched(), job.accelerations);
  std::ranges::copy(reactions.fetched(), job.reactions);
}

template <class Real>
void check_every_shape(bool symmetric) {
  for (const CompiledShape& shape : compiled_shapes<Real>(symmetric)) {
    SCOPED_TRACE(shape_choice<Real>(symmetric, shape));
    GpuKernels kernels(nullptr, shape_choice<Real>(symmetric, shape));
    contract::check_any_count<Real>([&](const auto& job) { run_from_host(kernels, job); },
                                    symmetric);
  }
}

/// Large enough for blocks that have whole rows, and for several rounds of them.
template <class Real>
void check_large(long target_count, long source_count, bool symmetric) {
  const auto targets = contract::awkward_bodies<Real>(target_count, 1);
  const auto others = contract::awkward_bodies<Real>(source_count, 2);
  const auto& sources = source_count == 0 ? targets : others;
  auto accelerations = contract::poisoned<Real>(target_count);
  auto reactions = contract::poisoned<Real>(source_count);
  const bool reacts = symmetric && source_count > 0;
  GpuKernels kernels(nullptr);
  run_from_host<Real>(
      kernels, {targets.data(), target_count, sources.data(), std::ssize(sources),
                accelerations.data(), 0.05, false, symmetric, reacts ? reactions.data() : nullptr});
  const double tolerance = 16 * std::numeric_limits<Real>::epsilon();
  EXPECT_LT(sampled_force_error<Real>(targets, sources, accelerations, 0.05), 4 * tolerance);
  if (reacts) {
    EXPECT_LT(sampled_force_error<Real>(sources, targets, reactions, 0.05), 4 * tolerance);
  }
}

TEST_F(Gpu, EveryShapeMatchesAPlainSum) {
  for (const bool symmetric : {false, true}) {
    check_every_shape<float>(symmetric);
    check_every_shape<double>(symmetric);
  }
}

TEST_F(Gpu, LargeJobsMatchAPlainSum) {
  for (const bool symmetric : {false, true}) {
    check_large<float>(100'003, 0, symmetric);
    check_large<float>(200'001, 999, symmetric);
    check_large<double>(999, 100'001, symmetric);
  }
}

TEST_F(Gpu, OneSidedBitsRepeat) {
  const auto bodies = contract::awkward_bodies<float>(20'001, 1);
  const auto forces = [&] {
    GpuKernels kernels(nullptr);
    auto out = contract::poisoned<float>(20'001);
    run_from_host<float>(kernels, {bodies.data(), 20'001, bodies.data(), 20'001, out.data(), 0.05});
    return out;
  };
  EXPECT_EQ(forces(), forces());
}

TEST_F(Gpu, AddThenKickThenDrift) {
  const GpuArray<Vec4<float>> memory(
      contract::Vectors<float>{{1, 2, 3, 7}, {}, {1, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 4, 0}});
  Vec4<float>* at = memory.data();
  GpuKernels kernels(nullptr);
  kernels.run(AddJob<float>{at + 3, at + 4, 1});
  kernels.run(LeapfrogJob<float>{at, at + 1, at + 2, at + 3, 1, 0.5, 2});
  EXPECT_EQ(memory.fetched()[1], (Vec4<float>{3, 4, 7, 7}));
  EXPECT_EQ(memory.fetched()[2], (Vec4<float>{1, 1, 2, 0}));
}

TEST_F(Gpu, EnergiesMatchThoseOfTheCpu) {
  const auto bodies = initial_bodies<float>({.count = 333});
  const GpuArray<Vec4<float>> positions(bodies.positions);
  const GpuArray<Vec4<float>> velocities(bodies.velocities);
  const auto energies = gpu_body_energies(positions.data(), velocities.data(), 333, 0.05);
  const auto expected = body_energies<float>(bodies.positions, 0, bodies.velocities, 0.05);
  for (int i = 0; i < 333; ++i) ASSERT_NEAR(energies.at(i), expected[i], 1e-16);
}

TEST_F(Gpu, TunedShapesAreAcceptedAndOthersRefused) {
  const std::string shapes = tune_gpu_shapes();
  EXPECT_EQ(std::ranges::count(shapes, '='), 4);
  EXPECT_NO_THROW(GpuKernels(nullptr, shapes));
  EXPECT_THROW(GpuKernels(nullptr, "one_sided_single=5x5"), InputError);
}

}  // namespace
}  // namespace orrery::nbody
