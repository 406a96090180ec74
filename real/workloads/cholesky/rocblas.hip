#include <rocblas/rocblas.h>
#include <rocsolver/rocsolver.h>

#include <cstdio>

#include "real/workloads/kernels.hpp"
#include "scenarios/applications/cholesky.hpp"

namespace orrery::real {
namespace {

using scenarios::TileFunction;

void check_status(rocblas_status status, const char* call) {
  if (status == rocblas_status_success) return;
  throw std::runtime_error(std::string(call) + " failed: " + rocblas_status_to_string(status));
}

/// A destructor cannot throw, and must not hide the failure.
struct Destroy {
  void operator()(rocblas_handle handle) const {
    const rocblas_status status = rocblas_destroy_handle(handle);
    if (status == rocblas_status_success) return;
    std::fprintf(stderr, "warning: cannot release rocBLAS: %s\n", rocblas_status_to_string(status));
  }
};

class RocblasKernels final : public Kernels {
 public:
  explicit RocblasKernels(const KernelContext& context)
      : info_(context.device, Memory::device, sizeof(rocblas_int)) {
    rocblas_handle made = nullptr;
    check_status(rocblas_create_handle(&made), "rocblas_create_handle");
    blas_.reset(made);
    check_status(rocblas_set_stream(made, static_cast<hipStream_t>(context.stream)),
                 "rocblas_set_stream");
  }

  void run(const Launch& launch) override {
    constexpr double one = 1;
    constexpr double minus_one = -1;
    const auto n = static_cast<rocblas_int>(launch.call.scalars[0]);
    const auto tile = [&](std::size_t index) { return launch.operands[index].as<double>(); };
    switch (launch.call.function) {
      case TileFunction::gemm:
        return check_status(
            rocblas_dgemm(blas_.get(), rocblas_operation_none, rocblas_operation_transpose, n, n, n,
                          &minus_one, tile(1), n, tile(2), n, &one, tile(0), n),
            "rocblas_dgemm");
      case TileFunction::syrk:
        return check_status(rocblas_dsyrk(blas_.get(), rocblas_fill_lower, rocblas_operation_none,
                                          n, n, &minus_one, tile(1), n, &one, tile(0), n),
                            "rocblas_dsyrk");
      case TileFunction::trsm:
        return check_status(rocblas_dtrsm(blas_.get(), rocblas_side_right, rocblas_fill_lower,
                                          rocblas_operation_transpose, rocblas_diagonal_non_unit, n,
                                          n, &one, tile(1), n, tile(0), n),
                            "rocblas_dtrsm");
      default:
        // `info` is not read: that would stall the stream, and a failure shows in the residual.
        return check_status(rocsolver_dpotrf(blas_.get(), rocblas_fill_lower, n, tile(0), n,
                                             reinterpret_cast<rocblas_int*>(info_.data())),
                            "rocsolver_dpotrf");
    }
  }

 private:
  Buffer info_;
  std::unique_ptr<std::remove_pointer_t<rocblas_handle>, Destroy> blas_;
};

}  // namespace

std::unique_ptr<Kernels> open_tile_kernels_on_hip(const KernelContext& context) {
  return std::make_unique<RocblasKernels>(context);
}

}  // namespace orrery::real
