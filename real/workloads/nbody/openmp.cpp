#include "nbody/openmp/kernels.hpp"
#include "real/workloads/nbody/kernels.hpp"
#include "support/error.hpp"

namespace orrery::real {
namespace {

class OneSidedKernels final : public BodyKernels<nbody::OpenmpKernels> {
 public:
  using BodyKernels::BodyKernels;

  void run(const Launch& launch) override {
    if (launch.call.unpack<scenarios::BodyScalars>().forces == scenarios::Forces::symmetric) {
      throw InputError("api=openmp has no symmetric kernel; use forces=one_sided, or api=hip");
    }
    BodyKernels::run(launch);
  }
};

}  // namespace

std::unique_ptr<Kernels> open_body_kernels_on_openmp(const KernelContext& context) {
  return std::make_unique<OneSidedKernels>(context.number);
}

}  // namespace orrery::real
