#pragma once

#include "nbody/jobs.hpp"

// Available only with ORRERY_WITH_OPENMP_TARGET. This header needs no OpenMP compiler.

namespace orrery::nbody {

/// Runs jobs as OpenMP target regions on memory from omp_target_alloc, one region a job, and
/// returns when they are done. Keeps no state, so any thread may use it.
class OpenmpKernels {
 public:
  explicit OpenmpKernels(int device_number) : device_number_(device_number) {}

  /// One-sided only: throws std::invalid_argument for a symmetric job.
  template <class Real>
  void run(const ForceJob<Real>& job) const;
  template <class Real>
  void run(const LeapfrogJob<Real>& job) const;
  template <class Real>
  void run(const AddJob<Real>& job) const;

 private:
  int device_number_;
};

}  // namespace orrery::nbody
