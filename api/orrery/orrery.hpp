#pragma once

// Orrery's whole C++ interface. It needs C++17.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace orrery {

/// A run, given as run-table columns: {{"bodies", "1048576"}, {"nodes", "64"}}.
using Question = std::map<std::string, std::string>;

struct Answer {
  /// The predicted median, and a 90% interval for one run.
  double seconds = 0;
  double low_seconds = 0;
  double high_seconds = 0;
  /// How well measurements support it, from best to worst: "fitted", "extrapolated" or "assumed".
  std::string basis;
  std::vector<std::string> warnings;
};

/// A median and its 90% interval.
struct Bounded {
  double value = 0;
  double low = 0;
  double high = 0;
};

/// What `orrery explain` prints.
struct Explanation {
  Answer answer;
  /// The critical path's time by cause, such as "network_latency". The parts sum to answer.seconds.
  std::map<std::string, double> part_seconds;
  /// The time with twice as much of a resource, such as "network_bandwidth" or "nodes".
  std::map<std::string, double> seconds_with_twice;
};

/// A row of `orrery compare`.
struct Comparison {
  Answer answer;
  /// Its time over the first alternative's.
  Bounded ratio;
  Bounded node_hours;
  /// Empty where the platform states no watts, or no price.
  std::optional<Bounded> kwh;
  std::optional<Bounded> cost;
};

/// A model and the platform that it predicts for. Immutable, and cheap to copy.
///
/// Bad input throws std::invalid_argument with the cause and the remedy; any other failure throws
/// another std::exception.
class Predictor {
 public:
  /// A model.json, or the name of a model that comes with Orrery.
  static Predictor load(const std::string& model);

  /// Predicts without a fitted model: an application file on a platform, with all costs assumed.
  static Predictor assumed(const std::string& application, const std::string& platform);

  /// Adds an application file, which becomes the default workload of questions. It replaces an
  /// application of the same name.
  Predictor with_application(const std::string& application) const;

  /// The same costs on another platform: SimGrid XML, or the name of one that comes with Orrery.
  Predictor on_platform(const std::string& platform) const;

  /// With one key of `orrery platform set` changed, such as ("bandwidth", "2x").
  Predictor with(const std::string& key, const std::string& value) const;

  /// The numbers of `orrery predict`. SimGrid runs in forked children, so call these while no
  /// other thread holds a lock, and from a program that has not started SimGrid itself.
  Answer predict(const Question& question) const;
  std::vector<Answer> predict_all(const std::vector<Question>& questions) const;

  /// The mean seconds per rank in each of an application's phases and groups, by name.
  std::map<std::string, double> predict_phases(const Question& question) const;

  Explanation explain(const Question& question) const;

  /// Returns a row for this predictor, then one for each of `others`. All must share one model, as
  /// the copies made by `on_platform` and `with` do.
  std::vector<Comparison> compare(const Question& question,
                                  const std::vector<Predictor>& others) const;

 private:
  struct State;
  explicit Predictor(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace orrery
