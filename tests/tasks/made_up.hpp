#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

namespace orrery::testing {

/// StarPU's files for a program that submitted all its tasks at once, and ran them one by one.
struct MadeUpRun {
  struct Use {
    long handle;
    const char* mode;
  };

  void add(const std::string& name, double seconds, const std::vector<Use>& uses,
           const std::string& more = "MemoryNode: 0\n") {
    std::string handles;
    std::string modes;
    std::string sizes;
    for (const auto& [handle, mode] : uses) {
      handles += fmt::format(" {:x}", handle);
      modes += fmt::format(" {}", mode);
      sizes += fmt::format(" {}", bytes);
    }
    tasks += fmt::format(
        "Name: {}\nJobId: {}\nWorkerId: 0\nSubmitTime: 1\nStartTime: {:.6f}\nEndTime: {:.6f}\n"
        "Handles:{}\nModes:{}\nSizes:{}\nMPIRank: -1\n{}\n",
        name, ++count, 1e3 * now_seconds, 1e3 * (now_seconds + seconds), handles, modes, sizes,
        more);
    now_seconds += seconds;
  }

  /// Gives the handles of a square their rows and columns.
  void place_tiles(long side) {
    for (long tile = 0; tile < side * side; ++tile)
      data += fmt::format("Handle: {:x}\nCoordinates: {} {}\n\n", tile, tile / side, tile % side);
  }

  long bytes = 1'000'000;
  long count = 0;
  double now_seconds = 1;
  std::string tasks{};
  std::string data{};
};

inline MadeUpRun made_up_cholesky(long side, long tile_bytes) {
  MadeUpRun run{.bytes = tile_bytes};
  run.place_tiles(side);
  for (long k = 0; k < side; ++k) {
    run.add("potrf", 1e-3, {{k * side + k, "RW"}});
    for (long row = k + 1; row < side; ++row)
      run.add("trsm", 3e-3, {{k * side + k, "R"}, {row * side + k, "RW"}});
    for (long column = k + 1; column < side; ++column) {
      run.add("syrk", 3e-3, {{column * side + k, "R"}, {column * side + column, "RW"}});
      for (long row = column + 1; row < side; ++row)
        run.add("gemm", 6e-3,
                {{row * side + k, "R"}, {column * side + k, "R"}, {row * side + column, "RW"}});
    }
  }
  return run;
}

/// Each tile of a periodic square reads its four neighbours' last values.
inline MadeUpRun made_up_stencil(long side, long steps, long tile_bytes) {
  MadeUpRun run{.bytes = tile_bytes};
  const long tiles = side * side;
  run.place_tiles(side);
  for (long tile = 0; tile < tiles; ++tile)
    run.data +=
        fmt::format("Handle: {:x}\nCoordinates: {} {}\n\n", tiles + tile, tile / side, tile % side);
  for (long step = 0; step < steps; ++step) {
    for (long tile = 0; tile < tiles; ++tile) {
      const auto last = [&](long rows, long columns) {
        return MadeUpRun::Use{
            step % 2 * tiles + (tile / side + rows) % side * side + (tile + columns) % side, "R"};
      };
      run.add("smooth", 1e-3,
              {{(step + 1) % 2 * tiles + tile, "W"},
               last(0, 1),
               last(1, 0),
               last(0, side - 1),
               last(side - 1, 0)});
    }
  }
  return run;
}

}  // namespace orrery::testing
