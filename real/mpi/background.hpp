#pragma once

#include <deque>
#include <functional>

namespace orrery::real::mpi {

/// Communication that goes on, one part after another, while its rank does other things. It has no
/// thread: like MPI itself, it advances when the rank looks after it.
class Background {
 public:
  struct Part {
    std::function<void()> start;
    /// Whether it has ended. It does not block.
    std::function<bool()> advance;
  };

  /// The part must outlive its turn.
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
