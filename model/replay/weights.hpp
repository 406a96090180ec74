#pragma once

#include "scenarios/recording/loop.hpp"

namespace orrery::model {

/// How often each event counts. Other numbers of steps are made up from those after the first.
class EventWeights {
 public:
  EventWeights(const recording::Loop* loop, long steps)
      : later_steps(loop == nullptr
                        ? 1
                        : static_cast<double>(steps - 1) / static_cast<double>(loop->steps - 1)),
        loop_(loop) {}

  double of(long rank, std::int32_t event) const {
    return loop_ != nullptr && loop_->ranks[rank].is_in_later_steps(event) ? later_steps : 1;
  }

  const double later_steps;

 private:
  const recording::Loop* loop_;
};

}  // namespace orrery::model
