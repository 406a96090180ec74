#include <cublas_v2.h>
#include <cusolverDn.h>

#include <cstdio>

#include "real/workloads/kernels.hpp"
#include "scenarios/applications/cholesky.hpp"

namespace orrery::real {
namespace {

using scenarios::TileFunction;

/// Both libraries return 0 for success.
void check_status(int status, const char* call) {
  if (status != 0)
    throw std::runtime_error(std::string(call) + " failed with status " + std::to_string(status));
}

/// A destructor cannot throw, and must not hide the failure.
struct Destroy {
  void operator()(cublasHandle_t handle) const { report(cublasDestroy(handle)); }
  void operator()(cusolverDnHandle_t handle) const { report(cusolverDnDestroy(handle)); }

  static void report(int status) {
    if (status != 0)
      std::fprintf(stderr, "warning: cannot release a BLAS handle: status %d\n", status);
  }
};

class CublasKernels final : public Kernels {
 public:
  explicit CublasKernels(const KernelContext& context)
      : device_(context.device), info_(device_, Memory::device, sizeof(int)) {
    const auto stream = static_cast<cudaStream_t>(context.stream);
    cublasHandle_t blas = nullptr;
    check_status(cublasCreate(&blas), "cublasCreate");
    blas_.reset(blas);
    check_status(cublasSetStream(blas, stream), "cublasSetStream");
    cusolverDnHandle_t solver = nullptr;
    check_status(cusolverDnCreate(&solver), "cusolverDnCreate");
    solver_.reset(solver);
    check_status(cusolverDnSetStream(solver, stream), "cusolverDnSetStream");
  }

  void run(const Launch& launch) override {
    constexpr double one = 1;
    constexpr double minus_one = -1;
    const auto n = static_cast<int>(launch.call.scalars[0]);
    const auto tile = [&](std::size_t index) { return launch.operands[index].as<double>(); };
    switch (launch.call.function) {
      case TileFunction::gemm:
        return check_status(cublasDgemm(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &minus_one,
                                        tile(1), n, tile(2), n, &one, tile(0), n),
                            "cublasDgemm");
      case TileFunction::syrk:
        return check_status(cublasDsyrk(blas_.get(), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, n, n,
                                        &minus_one, tile(1), n, &one, tile(0), n),
                            "cublasDsyrk");
      case TileFunction::trsm:
        return check_status(
            cublasDtrsm(blas_.get(), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T,
                        CUBLAS_DIAG_NON_UNIT, n, n, &one, tile(1), n, tile(0), n),
            "cublasDtrsm");
      default:
        return factorise(tile(0), n);
    }
  }

 private:
  /// `info` is not read: that would stall the stream, and a failure shows in the residual.
  void factorise(double* tile, int n) {
    if (work_elements_ < 0) {
      check_status(cusolverDnDpotrf_bufferSize(solver_.get(), CUBLAS_FILL_MODE_LOWER, n, tile, n,
                                               &work_elements_),
                   "cusolverDnDpotrf_bufferSize");
      work_ = Buffer(device_, Memory::device, work_elements_ * long{sizeof(double)});
    }
    check_status(cusolverDnDpotrf(solver_.get(), CUBLAS_FILL_MODE_LOWER, n, tile, n,
                                  reinterpret_cast<double*>(work_.data()), work_elements_,
                                  reinterpret_cast<int*>(info_.data())),
                 "cusolverDnDpotrf");
  }

  Device& device_;
  Buffer info_;
  /// The work space is sized once, since a run has only one tile size.
  int work_elements_ = -1;
  Buffer work_;
  std::unique_ptr<cublasContext, Destroy> blas_;
  std::unique_ptr<cusolverDnContext, Destroy> solver_;
};

}  // namespace

std::unique_ptr<Kernels> open_tile_kernels_on_hip(const KernelContext& context) {
  return std::make_unique<CublasKernels>(context);
}

}  // namespace orrery::real
