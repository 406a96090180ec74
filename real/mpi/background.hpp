#pragma once

#include <deque>
#include <functional>

namespace orrery::real::mpi {

/// A queue of communication that runs, one part after another, while the rank does other work. It
/// has no thread: like MPI itself, it progresses only when the rank polls it.
class Background {
 public:
  struct Part {
    std::function<void()> start;
    /// Makes progress without blocking, and returns whether the part has ended.
    std::function<bool()> advance;
  };

  /// The part must stay alive until it has ended.
  void add(const Part& part) {
    parts_.push_back(&part);
    if (parts_.size() == 1) part.start();
  }

  bool is_busy() const { return !parts_.empty(); }

  void advance() {
    while (is_busy() && parts_.front()->advance()) {
      parts_.pop_front();
      if (is_busy()) parts_.front()->start();
    }
  }

  void finish() {
    while (is_busy()) advance();
  }

 private:
  std::deque<const Part*> parts_;
};

}  // namespace orrery::real::mpi
