#pragma once

#include <vector>

#include "real/clock.hpp"
#include "scenarios/result.hpp"

namespace orrery::real {

/// The spans of one thread. Until it is started, it records nothing and reads no clock.
class Trace {
 public:
  explicit Trace(const Clock& clock, long rank = 0, long lane = 0)
      : clock_(clock), rank_(rank), lane_(lane) {}

  void start(double origin_seconds) {
    origin_seconds_ = origin_seconds;
    recording_ = true;
  }

  const std::vector<scenarios::MeasuredSpan>& spans() const { return spans_; }

  /// Calls `work`, and records it as a span of that activity.
  template <class Work>
  void span(const char* activity, Work&& work) {
    const bool kept = recording_ && spans_.size() < max_spans;
    const double start_seconds = kept ? clock_.seconds() - origin_seconds_ : 0;
    work();
    if (kept) {
      spans_.push_back({rank_, lane_, activity, start_seconds, clock_.seconds() - origin_seconds_});
    }
  }

 private:
  /// A viewer cannot show more; the rest of a longer run is left out.
  static constexpr std::size_t max_spans = 100'000;

  const Clock& clock_;
  long rank_;
  long lane_;
  double origin_seconds_ = 0;
  bool recording_ = false;
  std::vector<scenarios::MeasuredSpan> spans_;
};

}  // namespace orrery::real
