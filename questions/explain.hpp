#pragma once

#include "questions/tolerance.hpp"

namespace orrery::questions {

/// A run's time with twice as much of one resource.
struct Doubling {
  std::string resource;
  double seconds = 0;
};

/// One of the POP project's efficiencies: a time, and its share of a longer one.
struct Efficiency {
  std::string name;
  double seconds = 0;
  double share = 1;
};

/// How many tasks of a recorded graph run at once if workers are unlimited, and how long that
/// takes.
struct Parallelism {
  double average = 1;
  double widest = 1;
  double span_seconds = 0;
};

struct Explanation {
  Prediction prediction;
  /// The critical path's time by Part. The parts add up to the predicted time.
  std::array<double, model::part_names.size()> part_seconds{};
  /// Each is simulated again, since doubling one resource moves the critical path.
  std::vector<Doubling> doublings;
  std::optional<Tolerances> tolerances{};
  /// load_balance, serialisation and transfer. Empty if no rank is known to compute.
  std::vector<Efficiency> efficiencies{};
  std::optional<Parallelism> parallelism{};
};

std::array<double, model::part_names.size()> part_seconds_of(const Prediction& prediction);

/// The doublings take most of an explanation's time.
enum class Doublings : std::uint8_t { with, without };

std::vector<Explanation> explain(Posterior& posterior, Question question, Doublings wanted);

}  // namespace orrery::questions
