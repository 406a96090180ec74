#include "scenarios/recording/threads.hpp"

#include <algorithm>

namespace orrery::recording {

void Workers::add(const Aside& aside, double own_computing_seconds,
                  std::optional<std::size_t> position) {
  own_seconds_ += own_computing_seconds;
  if (aside.workers == 0) return;
  const auto workers = static_cast<double>(aside.workers);
  const double outside = seconds_in(aside.workers_outside_nanoseconds) / workers;
  const Times times{outside, std::max(outside - own_computing_seconds, 0.0),
                    seconds_in(aside.workers_in_polls_nanoseconds) / workers,
                    seconds_in(aside.workers_in_call_nanoseconds) / workers};
  for (const auto part : {&Times::outside_seconds, &Times::beyond_own_seconds,
                          &Times::in_polls_seconds, &Times::in_call_seconds})
    sum_.*part += times.*part;
  outside_core_seconds_ += workers * outside;
  inside_core_seconds_ += workers * (times.in_polls_seconds + times.in_call_seconds);
  if (position) by_event_.emplace_back(*position, times);
}

void Workers::add_to(std::span<Event> events, Totals& totals, Clock clock) const {
  // Other threads' clocks advance by ticks. If they keep pace with the caller, its own is better.
  constexpr double clearly_longer = 1.2;
  const bool outlast_caller =
      clock == Clock::thread && sum_.outside_seconds > clearly_longer * own_seconds_;
  // Workers that mostly work with the caller only spin while it is in MPI.
  const bool work_during_mpi = inside_core_seconds_ > outside_core_seconds_;
  const auto before = [&](const Times& times) {
    return (outlast_caller ? times.beyond_own_seconds : 0) +
           (work_during_mpi ? times.in_polls_seconds : 0);
  };
  const auto beside = [&](const Times& times) {
    return work_during_mpi ? times.in_call_seconds : 0;
  };
  for (const auto& [position, times] : by_event_) {
    events[position].computing_seconds += static_cast<float>(before(times));
    events[position].beside_seconds = static_cast<float>(beside(times));
  }
  totals.computing_seconds += before(sum_) + beside(sum_);
  totals.workers_seconds += before(sum_) + beside(sum_);
  totals.core_seconds += outside_core_seconds_ + (work_during_mpi ? inside_core_seconds_ : 0);
}

void start_where_entered(std::vector<Event>& events, std::span<const OvertakenCall> calls) {
  if (calls.empty()) return;
  struct Placed {
    /// Twice the position that it stands at, less 1 for an event that is moved in front of that.
    long place;
    std::size_t origin;
    bool is_added_wait = false;
  };
  std::vector<Placed> order;
  for (std::size_t position = 0; position < events.size(); ++position)
    order.push_back({2 * static_cast<long>(position), position});
  for (const auto [first, entered] : calls) {
    for (std::size_t position = first;
         position < events.size() && (position == first || events[position].continues);
         ++position) {
      Event& event = events[position];
      if (event.uses_stream() ||
          (event.operation >= Operation::probe && event.operation <= Operation::finalize))
        continue;
      if (event.request == none) order.push_back({order[position].place, position, true});
      event.request = 0;
      order[position].place = 2 * static_cast<long>(entered) - 1;
    }
  }
  std::ranges::stable_sort(order, {}, &Placed::place);
  std::vector<std::int32_t> moved_to(events.size());
  std::vector<Event> ordered;
  for (const auto& [place, origin, is_added_wait] : order) {
    if (is_added_wait) {
      ordered.push_back({{.operation = Operation::wait,
                          .continues = true,
                          .site = events[origin].site,
                          .request = moved_to[origin]}});
      continue;
    }
    moved_to[origin] = static_cast<std::int32_t>(ordered.size());
    Event& event = ordered.emplace_back(events[origin]);
    if (event.operation == Operation::wait) event.request = moved_to[event.request];
  }
  events = std::move(ordered);
}

}  // namespace orrery::recording
