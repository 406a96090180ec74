#include "cli/explanation.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "support/wording.hpp"

namespace orrery::cli {
namespace {

Table longest_first(Table table) {
  std::ranges::stable_sort(table.rows, std::greater(),
                           [](const auto& row) { return std::get<double>(row[1]); });
  return table;
}

}  // namespace

Table rank_table(const calibrate::Prediction& prediction) {
  Table table{{"rank", "seconds in MPI", "percent", "seconds computing"}};
  for (const model::RankTime& own : prediction.outcome.ranks) {
    table.rows.push_back({std::to_string(own.rank), own.in_mpi_seconds * prediction.correction,
                          percent(own.in_mpi_seconds / prediction.outcome.seconds),
                          own.computing_seconds * prediction.correction});
  }
  return longest_first(table);
}

Table call_table(const calibrate::Prediction& prediction) {
  Table table{{"call", "seconds on the mean rank", "percent", "calls", "longest on rank"}};
  for (const model::CallTime& call : prediction.outcome.calls) {
    const double seconds = call.seconds / static_cast<double>(prediction.outcome.ranks.size());
    table.rows.push_back({call.name, seconds * prediction.correction,
                          percent(seconds / prediction.outcome.seconds), call.calls,
                          call.longest_rank});
  }
  return longest_first(table);
}

Table exposed_table(const calibrate::Prediction& prediction) {
  Table table{{"communication that computing does not hide", "seconds", "percent"}};
  for (const model::CallTime& call : prediction.outcome.exposed)
    table.rows.push_back({call.name, call.seconds * prediction.correction,
                          percent(call.seconds / prediction.outcome.seconds)});
  return longest_first(table);
}

Table kernel_table(const calibrate::Prediction& prediction) {
  Table table{{"kernel", "seconds on the critical path", "percent", "calls", "seconds in all"}};
  std::vector<model::KernelTime> kernels = prediction.outcome.kernels;
  std::ranges::stable_sort(kernels, std::greater(), &model::KernelTime::seconds);
  for (const auto& [name, calls, seconds, critical_seconds] : kernels) {
    table.rows.push_back({name, critical_seconds * prediction.correction,
                          percent(critical_seconds / prediction.outcome.seconds), calls,
                          seconds * prediction.correction});
  }
  return longest_first(table);
}

std::string parallelism_in_words(const questions::Parallelism& parallelism) {
  return fmt::format(
      "By its measured times, the graph can use at most {} at once, and {} on average. With no "
      "limit on workers, and no overheads, it would take {} s.",
      counted(std::lround(parallelism.widest), "worker"), rounded(parallelism.average),
      rounded(parallelism.span_seconds));
}

Table tolerance_table(const questions::Tolerances& tolerances) {
  Table table{{"until it is 5% slower", "factor", "tolerated", "on the platform", "unit"}};
  for (const auto& [name, found, unit] : {std::tuple("latency", tolerances.latency, "s"),
                                          {"bandwidth", tolerances.bandwidth, "bytes/s"}}) {
    table.rows.push_back({name, found.factor ? Cell(*found.factor) : Cell(),
                          found.factor ? Cell(*found.factor * found.present) : Cell(),
                          found.present, unit});
  }
  return table;
}

std::string tolerances_in_words(const questions::Tolerances& tolerances) {
  const auto& [latency, bandwidth] = tolerances;
  return fmt::format(
      "The run is 5% slower {}, and {}.",
      latency.factor
          ? fmt::format("with a latency of {} us between nodes ({} times the platform's)",
                        rounded(1e6 * *latency.factor * latency.present), rounded(*latency.factor))
          : "at no latency up to a million times the platform's",
      bandwidth.factor ? fmt::format("with a bandwidth of {} Gbit/s ({} times the platform's)",
                                     rounded(8e-9 * *bandwidth.factor * bandwidth.present),
                                     rounded(*bandwidth.factor))
                       : "at no bandwidth down to a millionth of the platform's");
}

}  // namespace orrery::cli
