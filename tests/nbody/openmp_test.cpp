#include "nbody/openmp/kernels.hpp"
#include "tests/nbody/force_contract.hpp"

namespace orrery::nbody {
namespace {

// Clang's host offload devices share this process's memory, so ordinary pointers will do.

TEST(OpenmpKernels, ForcesMatchAPlainSum) {
  const auto run = [](const auto& job) { OpenmpKernels(1).run(job); };
  contract::check_any_count<float>(run, false);
  contract::check_any_count<double>(run, false);
}

TEST(OpenmpKernels, AddThenKickThenDrift) {
  Vec4<float> position{1, 2, 3, 7}, moved{}, velocity{1, 0, 0, 0};
  Vec4<float> acceleration{0, 2, 0, 0}, reaction{0, 0, 4, 0};
  const OpenmpKernels kernels(0);
  kernels.run(AddJob<float>{&acceleration, &reaction, 1});
  kernels.run(LeapfrogJob<float>{&position, &moved, &velocity, &acceleration, 1, 0.5, 2});
  EXPECT_EQ(velocity, (Vec4<float>{1, 1, 2, 0}));
  EXPECT_EQ(moved, (Vec4<float>{3, 4, 7, 7}));
}

}  // namespace
}  // namespace orrery::nbody
