#pragma once

// A stand-in for the HIP runtime, to preload into the real programs and StarPU. It has four GPUs.
// Work is done at once on the host, so answers are real, but a stream reports it as finished only
// when a slow GPU would have. A kernel that touches another GPU's memory ends the process.
//
//   STAND_IN_REPORT=FOLDER  each process leaves a file there, named by its rank: see Node::~Node
//   STAND_IN_WRONG_GPU=N    that GPU's forces are 1% too large
//   STAND_IN_SLOW_GPU=N     that GPU takes 40 times as long
//   STAND_IN_NO_PEERS=1     no GPU can reach another

#include <array>
#include <chrono>
#include <cstddef>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace orrery::testing::hip_stand_in {

inline constexpr int gpu_count = 4;
inline constexpr int host = -1;

using Time = std::chrono::steady_clock::time_point;

/// The variable's number, or -1.
int setting(const char* name);

/// What the GPUs hold and have done. Any thread may call it.
class Node {
 public:
  ~Node();

  void* allocate(int gpu, std::size_t bytes);
  void release(void* data);

  /// False if it was enabled already.
  bool enable_peer(int gpu, int peer);

  void copy(void* to, const void* from, std::size_t bytes);

  /// Runs the kernel of that mangled name, and returns how long the GPU takes for it.
  std::chrono::nanoseconds launch(int gpu, const std::string& kernel, void** arguments);

  /// Ends the process unless `data` is null or in that GPU's memory.
  void require_on(int gpu, const void* data);

 private:
  int holder(const void* data) const;

  std::mutex mutex_;
  /// The end and the GPU of each allocation, by its start.
  std::map<const std::byte*, std::pair<const std::byte*, int>, std::greater<>> allocations_;
  std::set<std::pair<int, int>> peers_;
  std::array<long, gpu_count> tasks_{};
  long peer_copies_ = 0;
  long copies_through_host_ = 0;
  std::set<int> launching_cpus_;
};

Node& node();

[[noreturn]] void fail(const std::string& message);

}  // namespace orrery::testing::hip_stand_in
