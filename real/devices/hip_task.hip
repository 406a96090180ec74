#include <algorithm>

#include "real/devices/hip_task.hpp"
#include "support/error.hpp"

namespace orrery::real {
namespace {

using scenarios::Kernel;

constexpr int block_threads = 256;
constexpr long most_blocks = 1024;
constexpr long bytes_a_block = 16L << 10;

/// Inputs travel as kernel arguments, which needs no copy; a task with more takes several launches.
constexpr int most_inputs = 32;

struct DeviceTask {
  Stamp own;
  long stamps;
  Kernel kernel;
  long iterations;
  long samples;
  long sample_words;
  /// Null in a launch that only checks inputs.
  Stamp* output;
  long* scratch;
  int input_count;
  struct {
    long graph_and_point;
    const Stamp* data;
  } inputs[most_inputs];
};

__device__ void check_inputs(const DeviceTask& task, long thread, long threads, TaskFault* fault) {
  for (long index = thread; index < task.input_count * task.stamps; index += threads) {
    const auto& input = task.inputs[index / task.stamps];
    const Stamp found = input.data[index % task.stamps];
    const Stamp wanted{task.own.step - 1, input.graph_and_point};
    if (found.step == wanted.step && found.graph_and_point == wanted.graph_and_point) continue;
    if (atomicExch(&fault->happened, 1) != 0) return;
    fault->reader = task.own;
    fault->wanted = wanted;
    fault->found = found;
  }
}

__device__ void copy_samples(const DeviceTask& task, long thread, long threads) {
  const long half = task.sample_words / 2;
  long sample = first_sample(task.own.step, task.iterations, task.samples);
  for (long done = 0; done < task.iterations; ++done) {
    volatile long* first = task.scratch + sample * task.sample_words;
    for (long word = thread; word < half; word += threads) first[half + word] = first[word];
    if (++sample == task.samples) sample = 0;
  }
}

/// Each of a CPU kernel's independent values is a thread here, so the flops are those counted.
__device__ void compute(const DeviceTask& task, long thread, TaskFault* fault) {
  double value = -0.5;
  if (task.kernel == Kernel::busy_wait && thread == 0) {
    long state = 113;
    for (long done = 0; done < task.iterations; ++done) state = state * 139 % 2147483647;
    value = static_cast<double>(state);
  } else if (task.kernel == Kernel::compute_bound2 && thread < 32) {
    for (long done = 0; done < task.iterations; ++done) value = fma(1.25, 1.01, value);
  } else if ((task.kernel == Kernel::compute_bound || task.kernel == Kernel::load_imbalance) &&
             thread < 64) {
    for (long done = 0; done < task.iterations; ++done) value = fma(value, value, value);
  }
  if (value == -1) fault->sink = value;
}

__global__ void __launch_bounds__(block_threads) run_task(const DeviceTask task, TaskFault* fault) {
  const long thread = static_cast<long>(blockIdx.x) * block_threads + threadIdx.x;
  const long threads = static_cast<long>(gridDim.x) * block_threads;
  check_inputs(task, thread, threads, fault);
  if (task.output == nullptr) return;
  if (task.kernel == Kernel::memory_bound) copy_samples(task, thread, threads);
  compute(task, thread, fault);
  for (long index = thread; index < task.stamps; index += threads) task.output[index] = task.own;
}

__global__ void do_nothing() {}

}  // namespace

void launch_task(const GraphTask& task, TaskFault* fault, hipStream_t stream) {
  if (task.kernel == Kernel::sleep) {
    throw InputError("kernel=sleep does not run on a GPU; use device=cpu, or kernel=busy_wait");
  }
  const long sample_bytes = task.scratch_bytes / task.samples;
  DeviceTask packed{};
  packed.own = {task.step, task.graph * stamp_points + task.point};
  packed.stamps = task.output_bytes / static_cast<long>(sizeof(Stamp));
  packed.kernel = task.kernel;
  packed.iterations = task.iterations;
  packed.samples = task.samples;
  packed.sample_words = sample_bytes / static_cast<long>(sizeof(long));
  packed.scratch = reinterpret_cast<long*>(task.scratch);
  const auto blocks = static_cast<unsigned>(
      std::clamp(std::max(task.output_bytes, sample_bytes) / bytes_a_block, 1L, most_blocks));

  for (const TaskInput& input : task.inputs) {
    if (packed.input_count == most_inputs) {
      run_task<<<blocks, block_threads, 0, stream>>>(packed, fault);
      packed.input_count = 0;
    }
    packed.inputs[packed.input_count++] = {task.graph * stamp_points + input.point,
                                           reinterpret_cast<const Stamp*>(input.data)};
  }
  packed.output = reinterpret_cast<Stamp*>(task.output);
  run_task<<<blocks, block_threads, 0, stream>>>(packed, fault);
  nbody::check_hip(hipGetLastError(), "launch a task");
}

void launch_nothing(hipStream_t stream) {
  do_nothing<<<1, 1, 0, stream>>>();
  nbody::check_hip(hipGetLastError(), "launch a kernel");
}

}  // namespace orrery::real
