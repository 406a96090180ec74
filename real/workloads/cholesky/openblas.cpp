#include <cblas.h>

#include "real/workloads/kernels.hpp"
#include "scenarios/applications/cholesky.hpp"

// OpenBLAS has LAPACK, but not every build of it has a C header for that.
extern "C" void dpotrf_(const char* triangle, const blasint* order, double* matrix,
                        const blasint* stride, blasint* info, std::size_t triangle_length);

namespace orrery::real {
namespace {

using scenarios::TileFunction;

class OpenblasKernels final : public Kernels {
 public:
  /// A task has one core.
  OpenblasKernels() { openblas_set_num_threads(1); }

  void run(const Launch& launch) override {
    const auto n = static_cast<blasint>(launch.call.scalars[0]);
    const auto tile = [&](std::size_t index) { return launch.operands[index].as<double>(); };
    switch (launch.call.function) {
      case TileFunction::gemm:
        return cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, -1, tile(1), n,
                           tile(2), n, 1, tile(0), n);
      case TileFunction::syrk:
        return cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, -1, tile(1), n, 1,
                           tile(0), n);
      case TileFunction::trsm:
        return cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, n, n, 1,
                           tile(1), n, tile(0), n);
      default:
        blasint info = 0;
        dpotrf_("L", &n, tile(0), &n, &info, 1);
        if (info != 0) throw WrongAnswer("wrong answer: a diagonal tile is not positive definite");
    }
  }
};

}  // namespace

std::unique_ptr<Kernels> open_tile_kernels_on_cpu(const KernelContext& /*context*/) {
  return std::make_unique<OpenblasKernels>();
}

}  // namespace orrery::real
