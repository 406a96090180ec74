#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace orrery::nbody {

/// Threads that sleep between jobs. Not OpenMP, whose runtime would clash with that of the offload
/// compiler and with other runtimes' workers.
class ThreadTeam {
 public:
  /// The caller counts as one of the members.
  explicit ThreadTeam(long members);
  ~ThreadTeam();

  long members() const { return static_cast<long>(threads_.size()) + 1; }

  /// Calls `work`, which must not throw, with each member's number, and waits for all.
  void run(const std::function<void(long)>& work);

 private:
  void serve(long member);
  void dismiss();

  /// Null tells the threads to end.
  const std::function<void(long)>* work_ = nullptr;
  std::atomic<int> round_ = 0;
  std::atomic<int> busy_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace orrery::nbody
