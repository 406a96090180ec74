#include "nbody/gpu/kernels.hpp"

#include <cstdlib>
#include <set>

#include "nbody/gpu/intrinsics.hpp"
#include "nbody/gpu/memory.hpp"
#include "nbody/gpu/one_sided.hpp"
#include "nbody/gpu/shapes.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::nbody {
namespace {

constexpr int threads_for_bodies = 256;

/// The kernels count sources in an int.
constexpr long most_bodies = 2'000'000'000;

__device__ long body_of_thread() {
  return static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x;
}

unsigned blocks_for_bodies(long count) {
  return static_cast<unsigned>(Schedule::divided_up(count, threads_for_bodies));
}

template <class Real>
__global__ void leapfrog(const LeapfrogJob<Real> job) {
  const long i = body_of_thread();
  if (i >= job.count) return;
  const Vec4<Real> velocity =
      advanced(job.velocities[i], job.accelerations[i], static_cast<Real>(job.kick));
  job.velocities[i] = velocity;
  job.moved[i] = advanced(job.positions[i], velocity, static_cast<Real>(job.drift));
}

template <class Real>
__global__ void add_reactions(const AddJob<Real> job) {
  const long i = body_of_thread();
  if (i >= job.count) return;
  job.accelerations[i] = advanced(job.accelerations[i], job.reactions[i], Real{1});
}

template <class Attribute>
int attribute_of_gpu(Attribute attribute) {
  int device = 0;
  check_hip(hipGetDevice(&device), "find the current GPU");
  int value = 0;
  check_hip(hipDeviceGetAttribute(&value, attribute, device), "read the GPU's properties");
  return value;
}

struct ChosenShape {
  CompiledShape shape;
  long resident_blocks;
};

/// Picks the shape that `wishes` names and removes that wish, or else the first that fits the GPU.
template <class Real>
ChosenShape choose_shape(bool symmetric, std::set<std::string>& wishes) {
  std::vector<CompiledShape> shapes = compiled_shapes<Real>(symmetric);
  for (const CompiledShape& shape : shapes) {
    if (wishes.erase(shape_choice<Real>(symmetric, shape)) > 0) {
      shapes.insert(shapes.begin(), CompiledShape(shape));
      break;
    }
  }
  for (const CompiledShape& shape : shapes) {
    if (const long blocks = resident_blocks(shape); blocks > 0) return {shape, blocks};
  }
  throw std::runtime_error("no launch shape of the force kernel fits this GPU");
}

std::string shapes_from_environment() {
  const char* shapes = std::getenv("ORRERY_GPU_SHAPES");
  return shapes ? shapes : "";
}

}  // namespace

long resident_blocks(const CompiledShape& shape) {
  int blocks = 0;
  check_hip(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, shape.kernel, shape.threads, 0),
            "load the force kernel, which ORRERY_GPU_ARCH must have built for this GPU");
  return static_cast<long>(blocks) * attribute_of_gpu(hipDeviceAttributeMultiprocessorCount);
}

struct GpuKernels::State {
  hipStream_t stream;
  int lanes;
  /// By precision, then one-sided or symmetric.
  ChosenShape chosen[2][2];
  std::unique_ptr<void, GpuFree> slots{};

  template <class Real>
  const ChosenShape& shape_for(bool symmetric) const {
    return chosen[sizeof(Real) == sizeof(double)][symmetric];
  }

  template <class Real>
  std::size_t slot_bytes() const {
    const auto& [shape, blocks] = shape_for<Real>(false);
    return 2 * blocks * shape.held * lanes * sizeof(Vec4<Real>);
  }

  template <class Real>
  void clear(Vec4<Real>* vectors, long count) const {
    if (count == 0) return;
    check_hip(hipMemsetAsync(vectors, 0, count * sizeof(Vec4<Real>), stream), "clear GPU memory");
  }
};

GpuKernels::GpuKernels(void* stream) : GpuKernels(stream, shapes_from_environment()) {}

GpuKernels::GpuKernels(void* stream, const std::string& shapes) {
  std::set<std::string> wishes;
  for (const std::string& wish : split(shapes, ',')) wishes.emplace(trimmed(wish));
  wishes.erase("");
  state_.reset(
      new State{static_cast<hipStream_t>(stream),
                attribute_of_gpu(hipDeviceAttributeWarpSize),
                {{choose_shape<float>(false, wishes), choose_shape<float>(true, wishes)},
                 {choose_shape<double>(false, wishes), choose_shape<double>(true, wishes)}}});
  if (!wishes.empty()) {
    throw InputError("the launch shape '" + *wishes.begin() +
                     "' is unknown or a kernel's second: unset ORRERY_GPU_SHAPES, or set it to "
                     "what `orrery-nbody tune` prints");
  }
  state_->slots.reset(
      allocate_on_gpu(std::max(state_->slot_bytes<float>(), state_->slot_bytes<double>())));
}

GpuKernels::~GpuKernels() = default;

template <class Real>
void GpuKernels::run(const ForceJob<Real>& job) {
  require_valid(job);
  if (std::max(job.target_count, job.source_count) > most_bodies) {
    throw std::invalid_argument("a GPU takes at most 2,000,000,000 bodies");
  }
  const bool no_pairs = job.target_count == 0 || job.source_count == 0;
  if (!job.accumulate && (job.symmetric || no_pairs))
    state_->clear(job.accelerations, job.target_count);
  if (job.symmetric && job.reactions) state_->clear(job.reactions, job.source_count);
  if (no_pairs) return;

  const ChosenShape& chosen = state_->shape_for<Real>(job.symmetric);
  ForceJob<Real> job_argument = job;
  auto softening_squared = static_cast<Real>(job.softening * job.softening);
  Schedule schedule = schedule_for(job, chosen.shape.held, state_->lanes, chosen.resident_blocks);
  auto* slots = static_cast<Vec4<Real>*>(state_->slots.get());
  // The symmetric kernel takes only the first three arguments.
  void* arguments[] = {&job_argument, &softening_squared, &schedule, &slots};
  check_hip(hipLaunchKernel(chosen.shape.kernel, dim3(static_cast<unsigned>(schedule.blocks())),
                            dim3(chosen.shape.threads), arguments, 0, state_->stream),
            "launch the force kernel");
  if (job.symmetric) return;
  check_launch("launch the sum of partial forces", [&] {
    finish_split_rows<<<static_cast<unsigned>(schedule.rows), chosen.shape.held * state_->lanes, 0,
                        state_->stream>>>(job, schedule, slots);
  });
}

template <class Real>
void GpuKernels::run(const LeapfrogJob<Real>& job) {
  if (job.count == 0) return;
  check_launch("launch the leapfrog kernel", [&] {
    leapfrog<<<blocks_for_bodies(job.count), threads_for_bodies, 0, state_->stream>>>(job);
  });
}

template <class Real>
void GpuKernels::run(const AddJob<Real>& job) {
  if (job.count == 0) return;
  check_launch("launch the sum of reactions", [&] {
    add_reactions<<<blocks_for_bodies(job.count), threads_for_bodies, 0, state_->stream>>>(job);
  });
}

template void GpuKernels::run(const ForceJob<float>&);
template void GpuKernels::run(const ForceJob<double>&);
template void GpuKernels::run(const LeapfrogJob<float>&);
template void GpuKernels::run(const LeapfrogJob<double>&);
template void GpuKernels::run(const AddJob<float>&);
template void GpuKernels::run(const AddJob<double>&);

}  // namespace orrery::nbody
