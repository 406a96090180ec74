#include "real/workloads/contents.hpp"

#include <unistd.h>

#include <cmath>
#include <limits>

#include "real/machine.hpp"
#include "real/workloads/cholesky/matrix.hpp"
#include "scenarios/applications/cholesky.hpp"
#include "support/require.hpp"

namespace orrery::real {
namespace {

using namespace scenarios;

/// Compares A x with L (L^T x) for a random x. That takes one column of tiles at a time, and shares
/// no code with the kernels.
class CholeskyContents final : public Contents {
 public:
  explicit CholeskyContents(const Run& run)
      : tiles_(run[arguments::tiles]), size_(run[arguments::tile_size]) {
    const double node_bytes = static_cast<double>(::sysconf(_SC_PHYS_PAGES)) *
                              static_cast<double>(::sysconf(_SC_PAGESIZE));
    const double bytes = 0.5 * static_cast<double>(order_ * (order_ + size_) * sizeof(double)) /
                         static_cast<double>(run.nodes);
    require(this_machine().simulated() || run.on_gpu() || bytes <= node_bytes,
            "the matrix takes {:.3g} bytes a node, which is more than its memory; choose fewer or "
            "smaller tiles",
            bytes);
  }

  std::vector<Handle> initialised() const override {
    std::vector<Handle> list;
    for (long column = 0; column < tiles_; ++column) {
      for (long row = column; row < tiles_; ++row) list.push_back(tile_at(row, column, tiles_));
    }
    return list;
  }

  Bytes initial(Handle tile, Purpose pass) const override {
    const double scale = pass == Purpose::warm_up ? 2 : 1;
    Bytes bytes(size_ * size_ * sizeof(double));
    auto* elements = reinterpret_cast<double*>(bytes.data());
    for_lower_part(tile, [&](long row, long column, long place) {
      elements[place] = scale * matrix_element(row, column, order_);
    });
    return bytes;
  }

  std::vector<Handle> results() const override { return initialised(); }

  void take(Handle tile, Bytes&& value) override {
    for (long row = std::ssize(probe_); row < order_; ++row)
      probe_.push_back(0.5 + hashed_fraction({-1 - row}));
    column_.emplace_back(tile, std::move(value));
    if (tile / tiles_ == tiles_ - 1) add_column();
  }

  std::optional<double> check() override {
    // The ratio and limit are those of LAPACK's tests. The norm of A x is about the matrix order.
    constexpr double limit = 30;
    const double unit =
        std::pow(static_cast<double>(order_), 2) * std::numeric_limits<double>::epsilon();
    for (const double residual : residual_) {
      if (std::abs(residual) <= limit * unit) continue;
      throw WrongAnswer(
          fmt::format("wrong answer: the factor's scaled residual is {:.3g}, and the limit {}",
                      std::abs(residual) / unit, limit));
    }
    return log_determinant_;
  }

 private:
  /// Calls `visit` with each element's row and column in the matrix, and its place in the tile.
  template <class Visit>
  void for_lower_part(Handle tile, Visit visit) const {
    const long first_row = tile / tiles_ * size_;
    const long first_column = tile % tiles_ * size_;
    for (long column = 0; column < size_; ++column) {
      for (long row = first_row == first_column ? column : 0; row < size_; ++row) {
        visit(first_row + row, first_column + column, column * size_ + row);
      }
    }
  }

  void add_column() {
    residual_.resize(order_);
    std::vector<double> halfway(order_);
    for (const auto& [tile, bytes] : column_) {
      const auto* factor = reinterpret_cast<const double*>(bytes.data());
      for_lower_part(tile, [&](long row, long column, long place) {
        halfway[column] += factor[place] * probe_[row];
      });
    }
    for (const auto& [tile, bytes] : std::exchange(column_, {})) {
      const auto* factor = reinterpret_cast<const double*>(bytes.data());
      for_lower_part(tile, [&](long row, long column, long place) {
        const double element = matrix_element(row, column, order_);
        residual_[row] += element * probe_[column] - factor[place] * halfway[column];
        if (row == column) {
          log_determinant_ += 2 * std::log(factor[place]);
        } else {
          residual_[column] += element * probe_[row];
        }
      });
    }
  }

  long tiles_;
  long size_;
  long order_ = tiles_ * size_;
  std::vector<double> probe_;
  std::vector<std::pair<Handle, Bytes>> column_;
  std::vector<double> residual_;
  double log_determinant_ = 0;
};

}  // namespace

std::unique_ptr<Contents> cholesky_contents(const Instance& instance) {
  return std::make_unique<CholeskyContents>(instance.run);
}

}  // namespace orrery::real
