#include "scenarios/recording/recording.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "support/wording.hpp"

namespace orrery::recording {
namespace {

/// Assumed: unmodelled communication of this share of the time could decide a what-if.
constexpr double deciding_share = 0.1;

double tallied_seconds(const Totals& totals, Tally::Kind kind) {
  double seconds = 0;
  for (const auto& [function, tally] : totals.counted[kind]) seconds += tally.seconds;
  return seconds;
}

/// Tallies are of wall time, of which ranks that share cores spend most without one.
double kept_share(const Totals& totals) {
  const double tallied = tallied_seconds(totals, Tally::unmodelled_communication) +
                         tallied_seconds(totals, Tally::unmodelled_otherwise);
  return totals.unmodelled_seconds > 0 && tallied > 0 ? totals.unmodelled_seconds / tallied : 1;
}

/// About what all ranks would take on a fast network. The recorded time may be mostly waiting.
double all_seconds(const Recording& recording) {
  constexpr double seconds_a_call = 1e-6;
  constexpr double bytes_per_second = 10e9;
  const Totals& totals = recording.totals;
  return std::max(totals.computing_seconds, totals.kernel_seconds) + totals.unmodelled_seconds +
         seconds_a_call * static_cast<double>(totals.calls) +
         totals.message_bytes / bytes_per_second;
}

}  // namespace

std::string first_of(const std::vector<std::string>& items) {
  constexpr std::size_t most = 8;
  const std::size_t shown = std::min(items.size(), most);
  return fmt::format(
      "{}{}", fmt::join(std::span(items).first(shown), "; "),
      shown < items.size() ? fmt::format("; and {} more", items.size() - shown) : "");
}

std::string Recording::site_name(std::int32_t site) const {
  const auto& [hash, function, caller] = sites[site];
  return caller.empty() ? function : fmt::format("{} in {}", function, caller);
}

double Recording::busy_cores() const {
  // The clocks' noise, and MPI's own threads, add a little to a rank of one thread.
  constexpr double least_for_threads = 1.25;
  return totals.core_seconds > least_for_threads * totals.computing_seconds &&
                 totals.computing_seconds > 0
             ? totals.core_seconds / totals.computing_seconds
             : 1;
}

double Recording::seconds_of(Tally::Kind unmodelled) const {
  return kept_share(totals) * tallied_seconds(totals, unmodelled);
}

bool Recording::hides_its_network() const {
  return seconds_of(Tally::unmodelled_communication) > deciding_share * all_seconds(*this);
}

std::string Recording::calls_in_words(std::initializer_list<Tally::Kind> unmodelled) const {
  std::multimap<double, std::string, std::greater<>> by_time;
  for (const Tally::Kind kind : unmodelled) {
    for (const auto& [function, tally] : totals.counted[kind]) {
      const double seconds = kept_share(totals) * tally.seconds / static_cast<double>(rank_count());
      const long calls = std::lround(std::min(tally.calls, 1e18));
      by_time.emplace(seconds,
                      fmt::format("{} ({} s a rank)",
                                  function.empty() ? counted(calls, "pause") + " of the tracer"
                                                   : counted(calls, "call") + " of " + function,
                                  rounded(seconds)));
    }
  }
  std::vector<std::string> items;
  for (const auto& [seconds, item] : by_time) items.push_back(item);
  return first_of(items);
}

std::string Recording::gpu_work_in_words() const {
  return fmt::format("{} of {:.4g} s in all, and {} {} of {:.0f} bytes, on {}",
                     counted(totals.kernels, "kernel"), totals.kernel_seconds, totals.copies,
                     totals.copies == 1 ? "copy" : "copies", totals.copied_bytes, gpu);
}

std::vector<std::string> Recording::warnings() const {
  using enum Tally::Kind;
  std::vector<std::string> all;
  if (const std::string calls = calls_in_words({unmodelled_communication, unmodelled_otherwise});
      !calls.empty())
    all.push_back("some time is not modelled, and is kept at its measured length: " + calls);
  for (const auto& [function, tally] : totals.counted[unordered]) {
    all.push_back(fmt::format(
        "{} of {} overlapped another thread's call, and format 1 has them one after the other; "
        "record the program again",
        counted(std::lround(std::min(tally.calls, 1e18)), "call"), function));
  }
  const auto count = static_cast<double>(rank_count());
  if (totals.workers_seconds > deciding_share * all_seconds(*this)) {
    all.push_back(fmt::format(
        "{} s of a rank's computing is the processor time of threads that call no MPI; what they "
        "wait for is not known, so each call follows the work that ended before it",
        rounded(totals.workers_seconds / count)));
  }
  if (const double seconds = tallied_seconds(totals, tracer);
      seconds > deciding_share * count * totals.wall_seconds)
    all.push_back(fmt::format("the tracer itself took {} s a rank, which is left out",
                              rounded(seconds / count)));
  return all;
}

}  // namespace orrery::recording
