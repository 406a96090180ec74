// Speed and accuracy of the GPU force kernels beside a textbook kernel. See docs/speed.md.

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "nbody/check.hpp"
#include "nbody/gpu/kernels.hpp"
#include "nbody/gpu/memory.hpp"
#include "nbody/gpu/runtime.hpp"
#include "nbody/gpu/shapes.hpp"
#include "nbody/initial.hpp"

namespace orrery::nbody {
namespace {

constexpr double softening = 0.05;
constexpr int textbook_threads = 256;

__device__ float reciprocal_root(float value) { return rsqrtf(value); }
__device__ double reciprocal_root(double value) { return rsqrt(value); }

/// One target a thread, and sources tiled through shared memory.
template <class Real>
__global__ void textbook_forces(const ForceJob<Real> job, Real softening_squared) {
  __shared__ Vec4<Real> tile[textbook_threads];
  const long i = static_cast<long>(blockIdx.x) * textbook_threads + threadIdx.x;
  const Vec4<Real> target = job.targets[std::min(i, job.target_count - 1)];
  Vec4<Real> sum{};
  for (long first = 0; first < job.source_count; first += textbook_threads) {
    const long j = first + threadIdx.x;
    tile[threadIdx.x] = j < job.source_count ? job.sources[j] : Vec4<Real>{};
    __syncthreads();
#pragma unroll 16
    for (int k = 0; k < textbook_threads; ++k) {
      const Vec4<Real> offset = advanced(tile[k], target, Real{-1});
      const Real inverse = reciprocal_root(squared_length(offset) + softening_squared);
      sum = advanced(sum, offset, tile[k].mass * inverse * inverse * inverse);
    }
    __syncthreads();
  }
  if (i < job.target_count) job.accelerations[i] = sum;
}

/// The first `target_count` of a Plummer sphere's bodies against all.
template <class Real>
class Problem {
 public:
  Problem(long target_count, long source_count)
      : host_(initial_bodies<Real>({.count = source_count}).positions),
        bodies_(host_),
        accelerations_(target_count),
        job_{bodies_.data(), target_count,          bodies_.data(),
             source_count,   accelerations_.data(), softening} {}

  void narrow_to(long target_count) { job_.target_count = target_count; }

  void time_textbook() const {
    const auto blocks = static_cast<unsigned>((job_.target_count - 1) / textbook_threads + 1);
    report("textbook", [&] {
      textbook_forces<<<blocks, textbook_threads>>>(job_, static_cast<Real>(softening * softening));
      check_hip(hipGetLastError(), "launch the textbook kernel");
    });
  }

  void time(bool symmetric, const std::string& shape = "") const {
    GpuKernels kernels = shape.empty() ? GpuKernels(nullptr) : GpuKernels(nullptr, shape);
    ForceJob<Real> job = job_;
    job.symmetric = symmetric;
    const char* kernel = symmetric ? "symmetric" : "one_sided";
    report(shape.empty() ? kernel : shape.c_str(), [&] { kernels.run(job); });
  }

 private:
  void report(const char* kernel, const std::function<void()>& queue) const {
    const double pairs = static_cast<double>(job_.target_count) * job_.source_count;
    // Short launches are timed back to back, as a simulation makes them.
    const int launches = static_cast<int>(std::clamp(1e10 / pairs, 1.0, 50.0));
    const double seconds = median_gpu_seconds(pairs > 1.2e12 ? 1
                                              : pairs > 1e10 ? 3
                                                             : 7,
                                              [&] {
                                                for (int launch = 0; launch < launches; ++launch)
                                                  queue();
                                              }) /
                           launches;
    const double error = sampled_force_error<Real>(std::span(host_).first(job_.target_count), host_,
                                                   accelerations_.fetched(), softening);
    std::printf("%s,%s,%ld,%ld,%.4e,%.4e,%.1e\n", kernel, sizeof(Real) == 4 ? "single" : "double",
                job_.target_count, job_.source_count, seconds, pairs / seconds, error);
  }

  std::vector<Vec4<Real>> host_;
  GpuArray<Vec4<Real>> bodies_;
  GpuArray<Vec4<Real>> accelerations_;
  ForceJob<Real> job_;
};

template <class Real>
void compare(long targets, long sources) {
  const Problem<Real> problem(targets, sources);
  problem.time_textbook();
  problem.time(false);
  if (targets == sources) problem.time(true);
}

void compare_kernels() {
  for (const long count : {1 << 14, 1 << 16, 1 << 20}) compare<float>(count, count);
  compare<float>(1 << 14, 1 << 20);
  compare<double>(1 << 18, 1 << 18);
}

template <class Real>
void compare_shapes(long count) {
  const Problem<Real> problem(count, count);
  for (const bool symmetric : {false, true}) {
    for (const CompiledShape& shape : compiled_shapes<Real>(symmetric)) {
      problem.time(symmetric, shape_choice<Real>(symmetric, shape));
    }
  }
}

void sweep_sizes() {
  constexpr int sizes = 24;
  for (int size = 0; size < sizes; ++size) {
    const long count = std::lround(4096 * std::pow(2e6 / 4096, size / (sizes - 1.0)));
    Problem<float> problem(count, count);
    problem.time(false);
    problem.time(true);
    problem.narrow_to(count / 7);
    problem.time(false);
  }
}

int run(std::string_view part) {
  if (part != "kernels" && part != "shapes" && part != "sizes") {
    std::fputs("usage: nbody_gpu_benchmark [kernels|shapes|sizes]\n", stderr);
    return 2;
  }
  std::fprintf(stderr, "%s\n", gpu_name().c_str());
  std::puts("kernel,precision,targets,sources,seconds,pairs_per_second,error");
  if (part == "kernels") compare_kernels();
  if (part == "sizes") sweep_sizes();
  if (part == "shapes") {
    for (const long count : {1 << 14, 1 << 18}) {
      compare_shapes<float>(count);
      compare_shapes<double>(count);
    }
  }
  return 0;
}

}  // namespace
}  // namespace orrery::nbody

int main(int count, char** arguments) try {
  return orrery::nbody::run(count > 1 ? arguments[1] : "kernels");
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
