#include "cli/report/findings.hpp"

#include <algorithm>

#include "scenarios/applications/application.hpp"
#include "scenarios/table/scaling.hpp"

namespace orrery::cli::report {

Findings::Findings(std::vector<Answers> answers, std::vector<calibrate::Comparison> unseen)
    : alternatives(std::move(answers)), held_out(std::move(unseen)) {}

const Series& Findings::main_series() const {
  return *std::ranges::max_element(drawn.series, {}, [&](const Series& series) {
    double least_seconds = INFINITY;
    for (std::size_t step = 0; step < series.runs.size(); ++step)
      least_seconds = std::min(least_seconds, candidate(series, step).prediction->seconds);
    // A graph's work leaves out the length of its tasks, which is one of its sizes.
    const model::Candidate first = candidate(series, 0);
    double size = work_of(first.run);
    for (const scenarios::Argument* argument : first.run.workload->traits().arguments) {
      if (argument->role == scenarios::Role::size)
        size *= 1 + first.run.arguments.number(*argument);
    }
    return std::tuple(series.alternative == 0, series.runs.size(), size,
                      -static_cast<int>(first.prediction->basis), -least_seconds);
  });
}

std::size_t Findings::recommended_step() const {
  const Series& series = main_series();
  std::size_t step = 0;
  while (step + 1 < series.runs.size() &&
         (!candidate(series, step).prediction->fits.value_or(true) ||
          efficiency(series, step + 1).value >= useful_efficiency))
    ++step;
  return step;
}

model::Estimate Findings::speedup(const Series& series, std::size_t step) const {
  const model::Candidate first = candidate(series, 0);
  const model::Candidate own = candidate(series, step);
  const model::Estimate times = time_ratio(first, own);
  const double work_ratio = work_of(own.run) / work_of(first.run);
  return {work_ratio / times.value, work_ratio / times.high, work_ratio / times.low};
}

model::Estimate Findings::efficiency(const Series& series, std::size_t step) const {
  return speedup(series, step)
      .times(static_cast<double>(workers_in_use(candidate(series, 0).run)) /
             static_cast<double>(workers_in_use(candidate(series, step).run)));
}

std::vector<Measured> Findings::measured_runs() const {
  std::vector<Measured> all;
  for (const model::Observation& each : model.observations)
    all.push_back({each.run, each.median_seconds(), each.simulated_seconds, Source::measured});
  for (const calibrate::Comparison& each : held_out)
    all.push_back({each.observed.run, each.observed.median_seconds(), each.predicted.seconds,
                   Source::held_out});
  return all;
}

std::vector<platforms::Difference> Findings::changes_in(const Question& asked) const {
  std::vector<platforms::Difference> changes = differences(model.platform, asked.platform);
  std::erase_if(changes, [](const platforms::Difference& change) {
    return change.name.ends_with("_watts") || change.name.ends_with("_price") ||
           change.name.ends_with("_years");
  });
  return changes;
}

}  // namespace orrery::cli::report
