#pragma once

#include <memory>
#include <span>
#include <vector>

#include "real/mpp/proxy/executor.hpp"

namespace orrery::real::mpp {

/// Starts each event as soon as its data allows, as OpenMP's depend clauses would.
class Dataflow {
 public:
  /// The event that last wrote one buffer, and the events that have read it since.
  class Datum {
    friend class Dataflow;
    std::shared_ptr<Signal> writer_;
    std::vector<std::shared_ptr<Signal>> readers_;
  };

  Dataflow(Executor& executor, long most_unfinished)
      : executor_(executor), most_unfinished_(most_unfinished) {}

  /// Completes once the event is submitted. That waits only if too many events are unfinished.
  Event submit(std::span<Datum* const> reads, std::span<Datum* const> writes, Event event);

  Event finish() { return until_at_most(0); }

 private:
  using Signals = std::vector<std::shared_ptr<Signal>>;

  Event perform(Signals before, Event event, std::shared_ptr<Signal> done);
  Event until_at_most(long unfinished);

  Executor& executor_;
  long most_unfinished_;
  long unfinished_ = 0;
  long submitted_ = 0;
  Signal* progress_ = nullptr;
};

}  // namespace orrery::real::mpp
