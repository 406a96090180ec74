#include "nbody/gpu/kernels.hpp"
#include "nbody/gpu/runtime.hpp"
#include "real/workloads/nbody/kernels.hpp"

namespace orrery::real {

std::unique_ptr<Kernels> open_body_kernels_on_hip(const KernelContext& context) {
  return std::make_unique<BodyKernels<nbody::GpuKernels>>(static_cast<hipStream_t>(context.stream));
}

}  // namespace orrery::real
