#include "real/mpp/proxy/dataflow.hpp"

#include <algorithm>

namespace orrery::real::mpp {

Event Dataflow::submit(std::span<Datum* const> reads, std::span<Datum* const> writes, Event event) {
  // Submitting far ahead must not keep the head from starting what is ready.
  constexpr long submissions_between_polls = 16;
  if (++submitted_ % submissions_between_polls == 0) co_await executor_.yield();
  if (unfinished_ >= most_unfinished_) co_await until_at_most(most_unfinished_ - 1);

  auto done = std::make_shared<Signal>();
  Signals before;
  for (Datum* written : writes) {
    std::ranges::move(std::exchange(written->readers_, {}), std::back_inserter(before));
    before.push_back(std::exchange(written->writer_, done));
  }
  for (Datum* read : reads) {
    before.push_back(read->writer_);
    read->readers_.push_back(done);
  }
  std::erase_if(before, [](const auto& signal) { return !signal || signal->raised(); });
  ++unfinished_;
  executor_.spawn(perform(std::move(before), std::move(event), std::move(done)));
}

Event Dataflow::perform(Signals before, Event event, std::shared_ptr<Signal> done) {
  for (const std::shared_ptr<Signal>& signal : before) co_await *signal;
  co_await event;
  done->raise(executor_);
  --unfinished_;
  if (progress_ != nullptr) std::exchange(progress_, nullptr)->raise(executor_);
}

Event Dataflow::until_at_most(long unfinished) {
  while (unfinished_ > unfinished) {
    Signal progress;
    progress_ = &progress;
    co_await progress;
  }
}

}  // namespace orrery::real::mpp
