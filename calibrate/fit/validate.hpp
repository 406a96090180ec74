#pragma once

#include <optional>
#include <string>
#include <vector>

#include "calibrate/fit/fit.hpp"
#include "calibrate/posterior/posterior.hpp"

namespace orrery::calibrate {

/// A filter on runs, such as nodes>16, or runtime=starpu and bodies>=65536.
class Condition {
 public:
  /// Throws InputError.
  explicit Condition(const std::string& text);

  bool matches(const scenarios::Run& run) const;
  const std::string& text() const { return text_; }

 private:
  struct Clause {
    std::string column;
    std::string relation;
    /// = and != take a list of values.
    std::vector<std::string> values;
  };

  static Clause clause_of(const std::string& text);
  static bool holds(const Clause& clause, const scenarios::Run& run);

  std::string text_;
  std::vector<Clause> clauses_;
};

/// A run that the fit did not see.
struct Comparison {
  Observation observed;
  Prediction predicted;
  /// The baseline: ideal scaling from a fitted run of the same kind, if there is one. That run is
  /// the closest in work, and of those the one with the most workers.
  std::optional<double> ideal_seconds;

  /// predicted / measured - 1, against the median.
  double error() const { return predicted.seconds / observed.median_seconds() - 1; }

  struct Joules {
    double measured;
    double predicted;
  };

  /// Nothing unless the run was metered and its GPUs' watts are known.
  std::optional<Joules> gpu_joules() const;
};

struct Validation {
  /// Fitted without the runs that were held out.
  model::Model model;
  std::vector<Comparison> comparisons;
};

/// Predicts observations with a model that need not have seen them.
std::vector<Comparison> compare(const model::Model& model, std::vector<Observation> observations);

Validation validate(std::vector<Observation> observations, const platforms::Platform& platform,
                    const Condition& hold_out, const FitOptions& options = {});

/// Errors are factors in either direction, less 1: 0.1 is 10% too high, or 1/1.1 of the truth.
struct Accuracy {
  long runs = 0;
  /// The geometric mean.
  double mean_error = 0;
  double median_error = 0;
  double worst_error = 0;
  /// The share of single repetitions inside their intervals.
  double coverage = 0;
  /// The geometric mean of high / low.
  double interval_ratio = 0;
  /// The mean error of ideal scaling, over the runs that have that baseline.
  std::optional<double> ideal_error;
  /// The errors in GPU energy, over the runs that were metered.
  std::optional<double> mean_energy_error{};
  std::optional<double> worst_energy_error{};
};

/// `comparisons` must not be empty.
Accuracy accuracy_of(const std::vector<Comparison>& comparisons);

}  // namespace orrery::calibrate
