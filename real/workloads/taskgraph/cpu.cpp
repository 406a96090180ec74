#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <thread>

#include "real/workloads/kernels.hpp"
#include "real/workloads/multiply_adds.hpp"
#include "real/workloads/taskgraph/task.hpp"

namespace orrery::real {
namespace {

using scenarios::GraphKernel;

void busy_wait(long iterations) {
  long state = 113;
  for (long done = 0; done < iterations; ++done) state = state * 139 % 2147483647;
  keep(state);
}

ORRERY_VECTOR_CLONES void compute_bound(long iterations) { multiply_and_add(iterations); }

/// 32 independent multiply-adds an iteration.
ORRERY_VECTOR_CLONES void compute_bound2(long iterations) {
  std::array<Four, 8> sums;
  sums.fill(Four{});
  std::array factors{Four{} + 1.25, Four{} + 1.01};
  keep(sums);
  keep(factors);
  for (long done = 0; done < iterations; ++done) {
#pragma GCC unroll 8
    for (Four& sum : sums) sum = factors[0] * factors[1] + sum;
  }
  keep(sums);
}

/// An iteration copies one half of a sample of the scratch space onto the other.
void memory_bound(const GraphTask& task) {
  const long sample_bytes = task.scratch_bytes / task.samples;
  long sample = first_sample(task.step, task.iterations, task.samples);
  for (long done = 0; done < task.iterations; ++done, sample = (sample + 1) % task.samples) {
    std::byte* first = task.scratch + sample * sample_bytes;
    std::memcpy(first + sample_bytes / 2, first, sample_bytes / 2);
  }
}

void run_kernel(const GraphTask& task) {
  switch (task.kernel) {
    case GraphKernel::empty:
      return;
    case GraphKernel::busy_wait:
      return busy_wait(task.iterations);
    case GraphKernel::compute_bound:
    case GraphKernel::load_imbalance:
      return compute_bound(task.iterations);
    case GraphKernel::compute_bound2:
      return compute_bound2(task.iterations);
    case GraphKernel::memory_bound:
      return memory_bound(task);
    case GraphKernel::sleep:
      return std::this_thread::sleep_for(std::chrono::microseconds(task.iterations));
  }
}

void run_task(const GraphTask& task) {
  const long stamps = task.output_bytes / static_cast<long>(sizeof(Stamp));
  const Stamp own = task.own_stamp();
  for (const Operand& input : task.inputs) {
    const Stamp wanted = task.stamp_in(input);
    for (const Stamp& found : std::span(input.as<const Stamp>(), stamps)) {
      if (found.step != wanted.step || found.graph_and_point != wanted.graph_and_point) {
        throw WrongAnswer(wrong_input_message(own, wanted, found));
      }
    }
  }
  run_kernel(task);
  std::fill_n(reinterpret_cast<Stamp*>(task.output), stamps, own);
}

class CpuGraphKernels final : public Kernels {
 public:
  void run(const Launch& launch) override { run_task(GraphTask(launch)); }
};

}  // namespace

std::unique_ptr<Kernels> open_graph_kernels_on_cpu(const KernelContext& /*context*/) {
  return std::make_unique<CpuGraphKernels>();
}

}  // namespace orrery::real
