#include <limits>

#include "nbody/gpu/kernels.hpp"
#include "nbody/gpu/memory.hpp"
#include "nbody/gpu/shapes.hpp"
#include "nbody/initial.hpp"

namespace orrery::nbody {
namespace {

template <class Real>
std::string fastest_shape(bool symmetric) {
  // Enough to fill a large GPU for milliseconds.
  constexpr long count = 100'000;
  // A later shape must win by more than noise, or two tuning runs would disagree.
  constexpr double clear_win = 0.98;

  const GpuArray<Vec4<Real>> bodies(initial_bodies<Real>({.count = count}).positions);
  const GpuArray<Vec4<Real>> accelerations(count);
  const ForceJob<Real> job{.targets = bodies.data(),
                           .target_count = count,
                           .sources = bodies.data(),
                           .source_count = count,
                           .accelerations = accelerations.data(),
                           .softening = 0.05,
                           .symmetric = symmetric};
  std::string fastest;
  double least_seconds = std::numeric_limits<double>::infinity();
  for (const CompiledShape& shape : compiled_shapes<Real>(symmetric)) {
    if (resident_blocks(shape) == 0) continue;
    const std::string choice = shape_choice<Real>(symmetric, shape);
    GpuKernels kernels(nullptr, choice);
    const double seconds = median_gpu_seconds(5, [&] { kernels.run(job); });
    if (seconds < clear_win * least_seconds) {
      least_seconds = seconds;
      fastest = choice;
    }
  }
  return fastest;
}

}  // namespace

std::string tune_gpu_shapes() {
  return fastest_shape<float>(false) + "," + fastest_shape<float>(true) + "," +
         fastest_shape<double>(false) + "," + fastest_shape<double>(true);
}

}  // namespace orrery::nbody
