#pragma once

#include <algorithm>

#include "real/workloads/taskgraph/task.hpp"
#include "support/error.hpp"

// A graph's task as a device's threads run it, for HIP and OpenMP target kernels alike.

#if defined(__HIPCC__) || defined(__CUDACC__)
#define ORRERY_ON_DEVICE __device__
#else
#define ORRERY_ON_DEVICE
#endif

namespace orrery::real {

inline constexpr int block_threads = 256;

/// The number of independent values in compute_bound; compute_bound2 has half as many.
inline constexpr long most_values = 64;

/// Inputs are passed as kernel arguments, to avoid a copy. A task with more takes several launches.
inline constexpr int most_inputs = 32;

struct DeviceTask {
  Stamp own;
  long stamps;
  scenarios::GraphKernel kernel;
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
  } inputs[most_inputs];  // NOLINT(*-avoid-c-arrays)
};

/// `is_first` atomically sets a fault's `happened`, and tells whether it was clear.
template <class IsFirst>
ORRERY_ON_DEVICE void check_inputs(const DeviceTask& task, long thread, long threads,
                                   TaskFault* fault, IsFirst is_first) {
  for (long index = thread; index < task.input_count * task.stamps; index += threads) {
    const auto& input = task.inputs[index / task.stamps];
    const Stamp found = input.data[index % task.stamps];
    const Stamp wanted{task.own.step - 1, input.graph_and_point};
    if (found.step == wanted.step && found.graph_and_point == wanted.graph_and_point) continue;
    if (!is_first(&fault->happened)) return;
    fault->reader = task.own;
    fault->wanted = wanted;
    fault->found = found;
  }
}

ORRERY_ON_DEVICE inline void copy_samples(const DeviceTask& task, long thread, long threads) {
  const long half = task.sample_words / 2;
  long sample = first_sample(task.own.step, task.iterations, task.samples);
  for (long done = 0; done < task.iterations; ++done) {
    volatile long* first = task.scratch + sample * task.sample_words;
    for (long word = thread; word < half; word += threads) first[half + word] = first[word];
    if (++sample == task.samples) sample = 0;
  }
}

/// Takes `count` values through the task's iterations.
template <long count, class Iteration>
ORRERY_ON_DEVICE void iterate(const DeviceTask& task, TaskFault* fault, Iteration iteration) {
  double values[count];  // NOLINT(*-avoid-c-arrays)
  for (long index = 0; index < count; ++index)
    values[index] = 1e-3 * static_cast<double>(index) - 0.5;
  for (long done = 0; done < task.iterations; ++done) {
    for (double& value : values) value = iteration(value);
  }
  for (const double value : values) {
    if (value == -1) fault->sink = value;
  }
}

/// Runs the kernel and writes the output. The threads that compute share the kernel's independent
/// values, so the flops are those counted.
template <long values_a_thread>
ORRERY_ON_DEVICE void do_work(const DeviceTask& task, long thread, long threads, TaskFault* fault) {
  using scenarios::GraphKernel;
  const long first_value = thread * values_a_thread;
  if (task.kernel == GraphKernel::memory_bound) {
    copy_samples(task, thread, threads);
  } else if (task.kernel == GraphKernel::busy_wait && thread == 0) {
    long state = 113;
    for (long done = 0; done < task.iterations; ++done) state = state * 139 % 2147483647;
    if (state == 0) fault->sink = 0;
  } else if (task.kernel == GraphKernel::compute_bound2 && first_value < most_values / 2) {
    iterate<(values_a_thread + 1) / 2>(task, fault, [](double sum) { return 1.25 * 1.01 + sum; });
  } else if ((task.kernel == GraphKernel::compute_bound ||
              task.kernel == GraphKernel::load_imbalance) &&
             first_value < most_values) {
    iterate<values_a_thread>(task, fault, [](double value) { return value * value + value; });
  }
  for (long index = thread; index < task.stamps; index += threads) task.output[index] = task.own;
}

/// Calls `launch` with each DeviceTask that the task needs, and its number of thread blocks.
template <class Start>
void for_each_launch(const GraphTask& task, bool on_gpu, Start launch) {
  constexpr long most_blocks = 1024;
  constexpr long bytes_a_block = 16L << 10;
  if (on_gpu && task.kernel == scenarios::GraphKernel::sleep) {
    throw InputError("kernel=sleep does not run on a GPU; use device=cpu, or kernel=busy_wait");
  }
  const long sample_bytes = task.scratch_bytes / task.samples;
  DeviceTask packed{};
  packed.own = task.own_stamp();
  packed.stamps = task.output_bytes / static_cast<long>(sizeof(Stamp));
  packed.kernel = task.kernel;
  packed.iterations = task.iterations;
  packed.samples = task.samples;
  packed.sample_words = sample_bytes / static_cast<long>(sizeof(long));
  packed.scratch = reinterpret_cast<long*>(task.scratch);
  const auto blocks = static_cast<int>(
      std::clamp(std::max(task.output_bytes, sample_bytes) / bytes_a_block, 1L, most_blocks));

  for (const Operand& input : task.inputs) {
    if (packed.input_count == most_inputs) {
      launch(packed, blocks);
      packed.input_count = 0;
    }
    packed.inputs[packed.input_count++] = {task.stamp_in(input).graph_and_point, input.as<Stamp>()};
  }
  packed.output = reinterpret_cast<Stamp*>(task.output);
  launch(packed, blocks);
}

}  // namespace orrery::real
