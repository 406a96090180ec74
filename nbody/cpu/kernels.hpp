#pragma once

#include <memory>
#include <string>

#include "nbody/jobs.hpp"

namespace orrery::nbody {

class ThreadTeam;

/// Runs jobs with the widest SIMD instructions of this processor, and returns when they are done.
/// With one thread it costs nothing to construct, starts no thread, keeps no state and needs little
/// stack, so it suits a simulated process or another runtime's worker. With more threads, it takes
/// one job at a time.
class CpuKernels {
 public:
  explicit CpuKernels(long threads = 1);
  ~CpuKernels();

  template <class Real>
  void run(const ForceJob<Real>& job);
  template <class Real>
  void run(const LeapfrogJob<Real>& job);
  template <class Real>
  void run(const AddJob<Real>& job);

 private:
  std::unique_ptr<ThreadTeam> team_;
};

/// The instructions that CpuKernels use here, such as "AVX2".
std::string cpu_instruction_set();

}  // namespace orrery::nbody
