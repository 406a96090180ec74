#include "cli/replay.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/ranges.h>

#include "cli/replay_question.hpp"
#include "cli/report/charts.hpp"
#include "platforms/description.hpp"
#include "questions/explain.hpp"
#include "support/progress.hpp"
#include "support/require.hpp"
#include "support/wording.hpp"

namespace orrery::cli {
namespace {

using model::ReplayPrediction;

/// How many of the longest-waiting ranks and calls a printed table shows.
constexpr std::size_t shown_rows = 10;

ReplayPrediction predict_and_warn(const ReplayQuestion& question) {
  ReplayPrediction answer = question.questions.predict();
  for (const std::string& warning : answer.prediction.warnings) warn(warning);
  return answer;
}

Table layout_table(const ReplayQuestion& question) {
  const scenarios::Run& run = question.replay.run;
  return {{"recording", "ranks", "nodes", "ranks_per_node"},
          {{question.recording.name, run.ranks(), run.nodes, run.ranks_per_node}}};
}

/// Adds the totals that were measured on the recording's own machine.
void add_measured(Table& table, const recording::Recording& recording) {
  const recording::Totals& totals = recording.totals;
  extend(table,
         {"calls", "messages", "message_bytes", "collective_calls", "computing_seconds", "clock",
          "recorded_seconds"},
         [&](std::size_t) -> std::vector<Cell> {
           return {totals.calls,
                   totals.messages,
                   std::lround(totals.message_bytes),
                   totals.collective_calls,
                   totals.computing_seconds / static_cast<double>(recording.rank_count()),
                   recording.clock == recording::Clock::wall ? "wall" : "thread",
                   totals.wall_seconds};
         });
}

Table answer_table(const ReplayQuestion& question, const model::Prediction& answer) {
  Table table = layout_table(question);
  extend(table, {"origin", "predicted_seconds", "low_seconds", "high_seconds", "basis", "method"},
         [&](std::size_t) -> std::vector<Cell> {
           return {"predicted",
                   answer.seconds,
                   answer.low_seconds,
                   answer.high_seconds,
                   std::string(name_of(answer.basis)),
                   answer.outcome.method};
         });
  return table;
}

std::string in_words(const recording::Recording& recording) {
  const recording::Totals& totals = recording.totals;
  return fmt::format(
      "Measured in the recording: {} calls, {} point-to-point messages of {:.0f} bytes, and {:.4g} "
      "s of "
      "computing on the mean rank, by {} time.",
      totals.calls, totals.messages, totals.message_bytes,
      totals.computing_seconds / static_cast<double>(recording.rank_count()),
      recording.clock == recording::Clock::wall ? "wall" : "thread");
}

/// Sorts rows longest first. A row's second and third cells are its seconds and their percentage.
Table by_seconds(Table table) {
  std::ranges::stable_sort(table.rows, std::greater(),
                           [](const auto& row) { return std::get<double>(row[1]); });
  return table;
}

Table first_rows(Table table) {
  table.rows.resize(std::min(table.rows.size(), shown_rows));
  return table;
}

Table part_table(const model::Prediction& prediction) {
  Table table{.columns = {"critical path", "seconds", "percent"}};
  for (std::size_t part = 0; part < model::part_names.size(); ++part) {
    const double seconds = part_seconds_of(prediction)[part];
    table.rows.push_back(
        {std::string(model::part_names[part]), seconds, percent(seconds / prediction.seconds)});
  }
  return table;
}

Table rank_table(const ReplayPrediction& answer) {
  Table table{.columns = {"rank", "seconds in MPI", "percent", "seconds computing"}};
  for (const auto& [computing_seconds, in_mpi_seconds] : answer.ranks) {
    table.rows.push_back({std::to_string(table.rows.size()), in_mpi_seconds,
                          percent(in_mpi_seconds / answer.prediction.seconds), computing_seconds});
  }
  return by_seconds(table);
}

/// Call stacks that end in the same call are added up.
Table call_table(const recording::Recording& recording, const ReplayPrediction& answer) {
  std::map<std::string, model::SiteTime> by_name;
  for (std::int32_t index = 0; const model::SiteTime& site : answer.sites) {
    model::SiteTime& sum = by_name[recording.site_name(index++)];
    const model::SiteTime& longer = site.longest_seconds > sum.longest_seconds ? site : sum;
    sum = {sum.calls + site.calls, sum.seconds + site.seconds, longer.longest_seconds,
           longer.longest_rank};
  }
  Table table{
      .columns = {"call", "seconds on the mean rank", "percent", "calls", "longest on rank"}};
  for (const auto& [name, site] : by_name) {
    const double seconds = site.seconds / static_cast<double>(recording.rank_count());
    if (seconds > 0)
      table.rows.push_back({name, seconds, percent(seconds / answer.prediction.seconds), site.calls,
                            site.longest_rank});
  }
  return by_seconds(table);
}

Table tolerance_table(const std::optional<model::Tolerances>& tolerances) {
  Table table{
      .columns = {"until it is 5% slower", "factor", "tolerated", "on the platform", "unit"}};
  if (!tolerances) return table;
  for (const auto& [name, found, unit] : {std::tuple("latency", tolerances->latency, "s"),
                                          {"bandwidth", tolerances->bandwidth, "bytes/s"}}) {
    table.rows.push_back({name, found.factor ? Cell(*found.factor) : Cell(),
                          found.factor ? Cell(*found.factor * found.present) : Cell(),
                          found.present, unit});
  }
  return table;
}

std::string tolerance_in_words(const std::optional<model::Tolerances>& tolerances) {
  if (!tolerances)
    return "All ranks are on one node, so no latency or bandwidth of the network matters; try "
           "--set ranks_per_node=1.";
  const auto& [latency, bandwidth] = *tolerances;
  return fmt::format(
      "The run is 5% slower {}, and {}.",
      latency.factor
          ? fmt::format("with a latency of {:.3g} us between nodes ({:.3g} times the platform's)",
                        1e6 * *latency.factor * latency.present, *latency.factor)
          : "at no latency up to a million times the platform's",
      bandwidth.factor
          ? fmt::format("with a bandwidth of {:.3g} Gbit/s ({:.3g} times the platform's)",
                        8e-9 * *bandwidth.factor * bandwidth.present, *bandwidth.factor)
          : "at no bandwidth down to a millionth of the platform's");
}

Table doubling_table(const ReplayQuestion& question, const model::Prediction& prediction) {
  Table table{.columns = {"with twice the", "seconds", "percent saved"}};
  for (const auto& [resource, key, factor] : {std::tuple("core_speed", "speed", 2.0),
                                              {"network_bandwidth", "bandwidth", 2.0},
                                              {"network_latency_halved", "latency", 0.5}}) {
    const double faster = question.questions.seconds_with(key, factor) * prediction.correction;
    table.rows.push_back({resource, faster, percent(1 - faster / prediction.seconds)});
  }
  return table;
}

report::Chart rank_chart(const ReplayPrediction& answer) {
  constexpr std::size_t most_ranks = 32;
  report::Chart chart{
      "Ranks", "The predicted time of each rank; of many, those that wait the most.", {"time (s)"}};
  const Table ranks = rank_table(answer);
  const report::Source source = report::source_of(answer.prediction.basis);
  for (const auto& row : std::span(ranks.rows).first(std::min(most_ranks, ranks.rows.size()))) {
    const std::string lane = "rank " + std::get<std::string>(row[0]);
    const double computing_seconds = std::get<double>(row[3]);
    chart.bars.push_back({"computing", lane, 0, computing_seconds, source});
    chart.bars.push_back({"in MPI", lane, computing_seconds, std::get<double>(row[1]), source});
  }
  return chart;
}

report::Chart tolerance_chart(const ReplayQuestion& question, const model::Tolerances& tolerances,
                              const model::Prediction& prediction) {
  report::Chart chart{"A worse network",
                      "Each point is predicted by a replay with all links that many times worse.",
                      {"times worse", report::Scale::log},
                      {"predicted time (s)", report::Scale::log}};
  for (const auto& [key, found, sign] :
       {std::tuple("latency", tolerances.latency, 1), {"bandwidth", tolerances.bandwidth, -1}}) {
    std::map<double, double> points{{1, prediction.seconds}};
    for (const auto& [factor, trial_seconds] : found.trials)
      points[std::pow(factor, sign)] = trial_seconds;
    if (found.factor)
      points[4 * std::pow(*found.factor, sign)] =
          question.questions.seconds_with(key, *found.factor * std::pow(4, sign));
    for (const auto& [worse, predicted] : points)
      chart.lines.push_back({key, worse, predicted, report::source_of(prediction.basis)});
  }
  return chart;
}

std::string answer_in_words(const ReplayQuestion& question, const Alternative& alternative,
                            const model::Prediction& prediction) {
  const scenarios::Run& run = question.replay.run;
  const model::Estimate time{prediction.seconds, prediction.low_seconds, prediction.high_seconds};
  const model::Estimate node_hours = time.times(static_cast<double>(run.nodes) / 3600);
  return fmt::format(
      "Replayed with {} on {} of {}, which has {}, the recorded program is predicted to take {} s "
      "(90% "
      "interval {} to {} s), or {} node-hours ({} to {}). The basis of that is: {}.",
      counted(run.ranks(), "rank"), counted(run.nodes, "node"), alternative.name,
      platforms::in_words(question.platform), rounded(time.value), rounded(time.low),
      rounded(time.high), rounded(node_hours.value), rounded(node_hours.low),
      rounded(node_hours.high), name_of(prediction.basis));
}

}  // namespace

void predict_recording(const QuestionOptions& options, const std::string& trace_file,
                       const std::string& format) {
  const std::vector<Alternative> alternatives =
      alternatives_of(options.platform_files, options.settings);
  require(trace_file.empty() || alternatives.size() == 1,
          "--trace draws one replay; give one platform, with one value for each setting");
  std::vector<Table> tables;
  std::string measured;
  for (const Alternative& alternative : alternatives) {
    const ReplayQuestion question(options, alternative, !trace_file.empty());
    const model::Prediction answer = predict_and_warn(question).prediction;
    if (!trace_file.empty()) write_timeline(trace_file, answer.outcome.timeline);
    Table& table = tables.emplace_back(answer_table(question, answer));
    const Question asked{question.model, question.platform, {}, {}, {}, "",
                         alternative,    options.model_file};
    if (format != "table") add_measured(table, question.recording);
    if (format != "table" || alternatives.size() > 1) add_alternative(table, asked);
    if (format != "table")
      extend(table, provenance_columns(),
             [&](std::size_t) { return provenance_of(asked, &answer); });
    measured = in_words(question.recording);
  }
  print(stacked(tables), format);
  if (format == "table") fmt::print("\n{}\n", measured);
}

void explain_recording(const QuestionOptions& options, const std::string& format) {
  const ReplayQuestion question(options, only_alternative(options), false);
  const ReplayPrediction answer = predict_and_warn(question);
  const model::Prediction& prediction = answer.prediction;
  const auto tolerances = question.questions.tolerances(prediction);
  const Table doublings = doubling_table(question, prediction);
  const Table calls = call_table(question.recording, answer);
  if (format == "table") {
    for (const Table& table : {answer_table(question, prediction), part_table(prediction),
                               doublings, first_rows(calls), first_rows(rank_table(answer))})
      fmt::print("{}\n", formatted(table, format));
    fmt::print("{}\n{}\n", tolerance_in_words(tolerances), in_words(question.recording));
    return;
  }
  Table all{.columns = {"kind", "name", "predicted_seconds", "percent", "factor", "tolerated"}};
  const Table total{{}, {{"total", prediction.seconds, 100.0}}};
  for (const auto& [kind, table] : {std::pair("part", part_table(prediction)),
                                    {"total", total},
                                    {"doubling", doublings},
                                    {"call", calls},
                                    {"rank", rank_table(answer)}}) {
    for (const auto& row : table.rows) all.rows.push_back({kind, row[0], row[1], row[2], {}, {}});
  }
  for (const auto& row : tolerance_table(tolerances).rows) {
    all.rows.push_back({"tolerance", row[0], (1 + model::tolerated_slowdown) * prediction.seconds,
                        percent(model::tolerated_slowdown), row[1], row[2]});
  }
  print(nested(layout_table(question), {all}), format);
}

report::Page recording_page(const QuestionOptions& options) {
  const Alternative alternative = only_alternative(options);
  const ReplayQuestion question(options, alternative, true);
  const ReplayPrediction answer = question.questions.predict();
  const model::Prediction& prediction = answer.prediction;
  const auto tolerances = question.questions.tolerances(prediction);
  report::Page page{.title = "Replay of " + question.recording.name,
                    .alerts = question.model.warnings(),
                    .summary = {answer_in_words(question, alternative, prediction),
                                tolerance_in_words(tolerances), in_words(question.recording)},
                    .charts = {rank_chart(answer), report::timeline_chart_of(prediction)},
                    .warnings = prediction.warnings,
                    .sections = {{"Prediction", answer_table(question, prediction)},
                                 {"Where the time goes", part_table(prediction)},
                                 {"Calls that wait", call_table(question.recording, answer)},
                                 {"Ranks that wait", rank_table(answer)}}};
  if (const auto& command = question.recording.manifest.command; !command.empty())
    page.sections.front().note = fmt::format("It was launched as: {}", fmt::join(command, " "));
  if (tolerances) {
    page.charts.insert(page.charts.begin(), tolerance_chart(question, *tolerances, prediction));
    page.sections.insert(page.sections.begin() + 1,
                         {"What it tolerates", tolerance_table(tolerances)});
  }
  return page;
}

}  // namespace orrery::cli
