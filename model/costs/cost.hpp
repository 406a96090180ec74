#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "model/costs/parameters.hpp"

namespace orrery::model {

/// What time is spent on.
enum class Part : std::uint8_t {
  kernel,
  underfill,
  copies,
  latency,
  bandwidth,
  overhead,
  waiting,
  /// What a prediction has beyond its simulation, and a recording's unmodelled time.
  unexplained,
  /// Time that is already counted under another parameter, but also scales with this one.
  shared,
  /// Time that a parameter would take if nothing else were slower. It counts only towards its load.
  hidden
};

inline bool takes_time(Part part) { return part < Part::shared; }

inline constexpr std::array<std::string_view, 8> part_names{
    "kernel",           "gpu_underfill", "copies",     "network_latency", "network_bandwidth",
    "runtime_overhead", "waiting",       "unexplained"};

/// Marks time that the platform or the run states, and that no parameter scales.
inline constexpr ParameterId no_parameter = std::numeric_limits<ParameterId>::max();

struct Term {
  ParameterId parameter;
  Part part;
  float seconds;
};

/// A duration that remembers which parameters it came from. Summed along a critical path, that
/// gives both the explanation of a time and its derivatives.
class Cost {
 public:
  // Only the terms in use are set or copied: clearing the rest would take a third of a fit's time.
  Cost() {}
  Cost(const Cost& other) { add(other); }
  Cost& operator=(const Cost& other) {
    if (this == &other) return *this;
    seconds_ = 0;
    count_ = 0;
    return add(other);
  }
  Cost(ParameterId parameter, Part part, double seconds) { add(parameter, part, seconds); }

  double seconds() const { return seconds_; }
  std::span<const Term> terms() const { return {terms_.data(), count_}; }

  void add(ParameterId parameter, Part part, double seconds) {
    if (seconds <= 0) return;
    if (takes_time(part)) seconds_ += seconds;
    merge({parameter, part, static_cast<float>(seconds)});
  }

  /// Adds another cost, multiplied by `times`.
  Cost& add(const Cost& other, double times = 1) {
    if (times <= 0) return *this;
    seconds_ += other.seconds_ * times;
    for (const Term& term : other.terms()) {
      merge({term.parameter, term.part, static_cast<float>(term.seconds * times)});
    }
    return *this;
  }

  double seconds_of(Part part) const {
    double sum = 0;
    for (const Term& term : terms()) sum += term.part == part ? term.seconds : 0;
    return sum;
  }

  friend Cost operator+(Cost a, const Cost& b) {
    a.add(b);
    return a;
  }
  friend Cost operator*(double times, const Cost& cost) {
    Cost scaled;
    scaled.add(cost, times);
    return scaled;
  }

 private:
  void merge(Term added) {
    for (Term& term : std::span(terms_.data(), count_)) {
      if (term.parameter != added.parameter || term.part != added.part) continue;
      term.seconds += added.seconds;
      return;
    }
    terms_.at(count_++) = added;
  }

  double seconds_ = 0;
  std::size_t count_ = 0;
  /// Costs are made by the million, so they stay off the heap. No operation has this many terms.
  std::array<Term, 32> terms_;
};

}  // namespace orrery::model
