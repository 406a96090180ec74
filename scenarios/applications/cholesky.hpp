#pragma once

#include "scenarios/forms/call.hpp"
#include "scenarios/run.hpp"

// The tiled Cholesky factorisation, A = L L^T, in double precision. See
// docs/how-it-works/cholesky.md.

namespace orrery::scenarios {

namespace arguments {
inline constexpr Named<long> tiles{{.name = "tiles",
                                    .lowest = 1,
                                    .highest = 1024,
                                    .role = Role::size,
                                    .required = true,
                                    .grows = true}};
inline constexpr Named<long> tile_size{{.name = "tile_size",
                                        .lowest = 1,
                                        .highest = 8192,
                                        .role = Role::second_size,
                                        .required = true}};
}  // namespace arguments

namespace applications {
const Application* cholesky();
}  // namespace applications

/// The Cholesky functions, which are also its kernels. The only scalar is the tile size, and tiles
/// are column-major. The first operand, C, is updated from the others, A and B.
struct TileFunction {
  enum : std::uint8_t {
    /// C -= A B^T
    gemm,
    /// C -= A A^T, in the lower triangle
    syrk,
    /// C = C A^-T, for a lower triangular A
    trsm,
    /// C = its own factor, in the lower triangle
    potrf
  };
};

/// Only tiles on and below the diagonal are used.
inline Handle tile_at(long row, long column, long tiles) { return row * tiles + column; }

}  // namespace orrery::scenarios
