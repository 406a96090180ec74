#include "nbody/cpu/kernels.hpp"
#include "real/workloads/nbody/kernels.hpp"

namespace orrery::real {

std::unique_ptr<Kernels> open_body_kernels_on_cpu(const KernelContext& context) {
  return std::make_unique<BodyKernels<nbody::CpuKernels>>(context.threads);
}

}  // namespace orrery::real
