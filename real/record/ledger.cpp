#include "real/record/ledger.hpp"

#include <algorithm>
#include <utility>

namespace orrery::recorder {
namespace {

using recording::Aside;
using recording::Interval;
using recording::Tally;

/// A rank that does less than this between two polls is waiting, and not computing.
constexpr std::int64_t spin_nanoseconds = 2'000;

void add_computing(Interval& interval, const Lap& lap) {
  interval.wall_nanoseconds += lap.wall_nanoseconds;
  interval.thread_nanoseconds += lap.thread_nanoseconds;
  interval.aside.workers_outside_nanoseconds += lap.workers_nanoseconds;
}

void add_interval(Interval& sum, const Interval& more) {
  sum.in_mpi_nanoseconds += more.in_mpi_nanoseconds;
  add_computing(sum, {more.wall_nanoseconds, more.thread_nanoseconds});
  for (const auto field : recording::aside_fields) sum.aside.*field += more.aside.*field;
}

}  // namespace

Ledger::Entry Ledger::enter(bool polls, bool is_of_gpu) {
  ++threads_inside_;
  Lap gap = lap(is_of_gpu);
  Entry entry{std::exchange(pending_, {}), {}, stopwatch_.last_nanoseconds(), 0, is_of_gpu};
  if (polls && follows_empty_poll_ && gap.thread_nanoseconds < spin_nanoseconds) {
    entry.inside = gap;
  } else {
    // This thread may have slept while the other was in MPI.
    if (threads_inside_ > 1)
      entry.before.in_mpi_nanoseconds +=
          std::exchange(gap.wall_nanoseconds, gap.thread_nanoseconds) - gap.thread_nanoseconds;
    add_computing(entry.before, gap);
  }
  Aside& aside = entry.before.aside;
  aside.workers = aside == Aside() ? 0 : stopwatch_.workers();
  return entry;
}

void Ledger::note_return(Entry& entry) {
  const Lap call = lap(entry.is_of_gpu);
  entry.returned_nanoseconds = stopwatch_.last_nanoseconds();
  entry.inside.wall_nanoseconds += call.wall_nanoseconds;
  entry.inside.thread_nanoseconds += call.thread_nanoseconds;
  entry.inside.workers_nanoseconds += call.workers_nanoseconds;
}

void Ledger::keep(Entry& entry, const Unmodelled& as) {
  const Lap inside = std::exchange(entry.inside, {});
  entry.before.aside.unmodelled_wall_nanoseconds += inside.wall_nanoseconds;
  entry.before.aside.unmodelled_thread_nanoseconds += inside.thread_nanoseconds;
  count(as.kind, as.function, inside.wall_nanoseconds);
}

void Ledger::discount(Entry& entry, std::int64_t nanoseconds) {
  const std::int64_t own = std::min(nanoseconds, entry.inside.wall_nanoseconds);
  entry.inside.wall_nanoseconds -= own;
  own_nanoseconds_ += own;
}

void Ledger::leave(const Entry& entry, Outcome outcome, const char* function) {
  add_interval(pending_, entry.before);
  follows_empty_poll_ = outcome == Outcome::empty_poll;
  if (outcome == Outcome::local) {
    add_computing(pending_, entry.inside);
  } else {
    pending_.in_mpi_nanoseconds += entry.inside.wall_nanoseconds;
    (follows_empty_poll_ ? pending_.aside.workers_in_polls_nanoseconds
                         : pending_.aside.workers_in_call_nanoseconds) +=
        entry.inside.workers_nanoseconds;
  }
  if (follows_empty_poll_) count(Tally::empty_poll, function, entry.inside.wall_nanoseconds);
  own_nanoseconds_ += stopwatch_.lap(false, entry.is_of_gpu).wall_nanoseconds;
  --threads_inside_;
}

void Ledger::count(Tally::Kind kind, const char* function, std::int64_t nanoseconds) {
  Tally& tally = tallies_[{kind, function}];
  if (tally.calls == 0) tally = {kind, function};
  ++tally.calls;
  tally.nanoseconds += nanoseconds;
}

void Ledger::write_tallies(recording::RankWriter& writer) {
  count(Tally::tracer, "", own_nanoseconds_ + stopwatch_.reading_nanoseconds());
  count(Tally::elapsed, "", stopwatch_.elapsed_nanoseconds());
  for (const auto& [key, tally] : tallies_) writer.add_tally(tally);
}

}  // namespace orrery::recorder
