#pragma once

#include <memory>
#include <string>

#include "nbody/jobs.hpp"

// Available only with ORRERY_WITH_HIP. This header needs no GPU compiler.

namespace orrery::nbody {

/// Queues jobs on one stream and returns at once. Holds the work space for that stream, a few
/// megabytes whatever the job, so make one for each stream and keep it.
class GpuKernels {
 public:
  /// `stream` is a hipStream_t or cudaStream_t of the calling thread's current GPU, which must
  /// also be current in every call. Launch shapes follow from that GPU's properties, unless the
  /// environment variable ORRERY_GPU_SHAPES holds an answer of `tune_gpu_shapes`.
  explicit GpuKernels(void* stream);
  GpuKernels(void* stream, const std::string& shapes);
  ~GpuKernels();

  template <class Real>
  void run(const ForceJob<Real>& job);
  template <class Real>
  void run(const LeapfrogJob<Real>& job);
  template <class Real>
  void run(const AddJob<Real>& job);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Times every launch shape of every force kernel on the current GPU, for about a second, and
/// returns the fastest as a value for ORRERY_GPU_SHAPES.
std::string tune_gpu_shapes();

}  // namespace orrery::nbody
