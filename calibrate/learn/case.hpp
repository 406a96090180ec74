#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "calibrate/fit/estimate.hpp"
#include "calibrate/fit/priors.hpp"

namespace orrery::calibrate {

/// A prior before any case was seen, and how far the cases may move its logarithm.
struct AssumedPrior {
  std::string name;
  double value = 1;
  double log_sd = 1;
  /// Whether it is about what no fitted run can show. Such a prior is learnt by the scores.
  bool is_of_the_unseen = true;
};

/// Published measurements whose larger runs are predicted from the smaller ones.
struct Case {
  /// The set whose mean score it counts towards. Without one, it is only learnt from.
  std::string set;
  /// Cases of one source are not independent, and are left out together.
  std::string source;
  /// The priors that its predictions depend on.
  std::vector<AssumedPrior> priors;
  /// The measured times of each larger run.
  std::vector<std::vector<double>> seconds;
  /// Predicts those times. One thread at a time may call it.
  std::function<std::vector<Estimate>(const Priors&)> predict;
  /// The log of the density that the prediction gives each median, if that is known.
  std::function<std::vector<double>(const Priors&)> log_densities{};
  /// How many independent cases it is worth.
  double weight = 1;
  /// What its mean log error counts, beside its interval score.
  double error_weight = 2;
  /// Learning must not make its mean log error worse than this.
  double tolerated_log_error = std::numeric_limits<double>::infinity();
};

/// Timings alone of one job, by increasing node count.
struct PublishedCurve {
  std::string source;
  scenarios::Kind kind = scenarios::Kind::other;
  scenarios::DeviceKind device = scenarios::DeviceKind::cpu;
  bool is_weak = false;
  long ranks_per_node = 1;
  std::map<long, std::vector<double>> seconds{};
};

/// Predicts from the runs on up to 1 / `reach` of the most nodes, and on at least `fewest_known`
/// node counts. The defaults are those of the published scores.
Case case_of(const PublishedCurve& curve, long reach = 8, std::size_t fewest_known = 3);

/// Reads series.json and curves.csv.
std::vector<Case> curve_cases(const std::filesystem::path& folder);

/// Reads cases.json, and has the command `orrery` fit each case. A model that is already in the
/// folder `models` is used as it is.
std::vector<Case> described_cases(const std::filesystem::path& folder, const std::string& set,
                                  const std::filesystem::path& orrery,
                                  const std::filesystem::path& models);

}  // namespace orrery::calibrate
