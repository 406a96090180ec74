#include "calibrate/fit/power.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "model/costs/power.hpp"
#include "platforms/running_costs.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

/// Assumed: the relative run-to-run variation of a GPU's power, which moves with its temperature.
constexpr double repeat_share = 0.03;

/// The energy counter updates about ten times a second, so a run's ends are this uncertain.
constexpr double counter_seconds = 0.05;

struct Reading {
  double watts;
  double busy_share;
  double relative_sd;
  /// The index of its kernel's busy watts among the unknowns. Index 0 is the idle watts.
  long unknown;
};

platforms::GpuWatts prior_of(const model::Model& model, const std::vector<Reading>& readings) {
  if (const auto stated = platforms::RunningCostTable(model.platform)[0].gpu_watts;
      stated && stated->idle > 0 && stated->busy > 0)
    return *stated;
  const double most_watts = std::ranges::max(readings, {}, &Reading::watts).watts;
  return {most_watts / 5, most_watts};
}

}  // namespace

model::Parameters fit_power(const model::Model& model) {
  std::vector<std::string> names{model::idle_watts_name};
  std::vector<Reading> readings;
  for (const model::Observation& observation : model.observations) {
    if (observation.gpu_watts.empty()) continue;
    const std::string name = model::busy_watts_name(model.costs.resolved(observation.run));
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    readings.push_back({median(observation.gpu_watts), observation.gpu_busy_share,
                        std::hypot(repeat_share, counter_seconds / observation.median_seconds()),
                        std::ranges::find(names, name) - names.begin()});
  }
  if (readings.empty()) return {};
  const platforms::GpuWatts expected = prior_of(model, readings);
  const long count = std::ssize(names);
  Eigen::VectorXd prior = Eigen::VectorXd::Constant(count, expected.busy);
  prior[0] = expected.idle;
  // Wide, so that a wrong figure in the platform does not hold the fit back.
  const Eigen::VectorXd prior_sd = prior / 2;
  Eigen::MatrixXd precision = prior_sd.array().square().inverse().matrix().asDiagonal();
  Eigen::VectorXd pull = precision * prior;
  const auto shares_of = [&](const Reading& reading) {
    Eigen::VectorXd shares = Eigen::VectorXd::Zero(count);
    shares[0] = 1 - reading.busy_share;
    shares[reading.unknown] = reading.busy_share;
    return shares;
  };
  for (const Reading& reading : readings) {
    const Eigen::VectorXd row = shares_of(reading) / (reading.relative_sd * reading.watts);
    precision += row * row.transpose();
    pull += row / reading.relative_sd;
  }
  const Eigen::MatrixXd covariance = precision.llt().solve(Eigen::MatrixXd::Identity(count, count));
  const Eigen::VectorXd watts = (covariance * pull).cwiseMax(prior / 100);
  // Expect predictions to be off by about as much as the fitted readings are.
  double squared_misses = repeat_share * repeat_share;
  for (const Reading& reading : readings)
    squared_misses += std::pow(std::log(shares_of(reading).dot(watts) / reading.watts), 2);
  const double misfit = std::sqrt(squared_misses / static_cast<double>(readings.size() + 1));
  model::Parameters power;
  for (long i = 0; i < count; ++i) {
    const double sd = std::sqrt(covariance(i, i));
    power.set({names[i], "W", watts[i], std::min(std::hypot(sd / watts[i], misfit), 1.0),
               model::ParameterKind::cost, sd < prior_sd[i] / 2});
  }
  return power;
}

}  // namespace orrery::calibrate
