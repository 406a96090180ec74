#include "cli/scale_summary.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/report/request.hpp"
#include "platforms/description.hpp"
#include "support/wording.hpp"

namespace orrery::cli {
namespace {

using calibrate::Growth;
using questions::Scaled;
using questions::ScaledSeries;
using questions::ScalingRow;

std::string whole_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

/// Such as "8 nodes", or "8 nodes (size=1000)" if that is needed to name the run.
std::string place_of(const scenarios::Run& run, const Scaled& scaled) {
  std::vector<std::string> details;
  if (run.ranks_per_node != scaled.timings.series.back().back().run.ranks_per_node)
    details.push_back(fmt::format("ranks_per_node={}", run.ranks_per_node));
  if (scaled.timings.has_several_sizes) details.push_back("size=" + column_text(run, "size"));
  return counted(run.nodes, "node") +
         (details.empty() ? "" : fmt::format(" ({})", fmt::join(details, ", ")));
}

std::string what_the_rows_are(const Scaled& scaled) {
  const calibrate::Timings& timings = scaled.timings;
  const std::string power =
      timings.size_power == 1 ? "the size" : fmt::format("size^{}", timings.size_power);
  const std::string growth =
      timings.growth == Growth::fixed       ? "strong scaling, with a fixed problem"
      : timings.growth == Growth::each_node ? "weak scaling, with the same work on each node"
                                            : "weak scaling, since the size grows with the nodes";
  return fmt::format(
      "This is {}.{}{} In a measured row, the speed-up, efficiency and node-hours come from "
      "measured "
      "times. All other figures are predicted, and low to high is a 90% interval.",
      growth, timings.has_several_sizes ? " The work is taken to grow as " + power + '.' : "",
      scaled.session.model().description.empty() ? "" : ' ' + scaled.session.model().description);
}

/// `place` names the run at which it does.
std::string where_it_stops(const ScaledSeries& series, const std::string& place) {
  const std::vector<ScalingRow>& rows = series.rows;
  const std::size_t next = series.stop + 1;
  const std::string reference = counted(rows[series.reference].run.nodes, "node");
  const std::string efficiency = whole_percent(series.predicted_efficiencies[series.stop]);
  std::string text =
      next == rows.size()
          ? fmt::format(
                "It still scales on {}, the most in the table, where the predicted efficiency "
                "against {} is {}.",
                place, reference, efficiency)
          : fmt::format(
                "Scaling stops at {}: the predicted efficiency against {} falls from {} there to "
                "{} on {}.",
                place, reference, efficiency, whole_percent(series.predicted_efficiencies[next]),
                counted(rows[next].run.nodes, "node"));
  for (std::size_t i = series.reference; i <= next && i < rows.size(); ++i) {
    const double own = rows[i].scaling.efficiency;
    if (!rows[i].measured_seconds || (own >= questions::useful_efficiency) == (i < next)) continue;
    return text + fmt::format(" The measured efficiency on {} is {}, however.",
                              counted(rows[i].run.nodes, "node"), whole_percent(own));
  }
  return text;
}

std::string how_well_foretold(const Scaled& scaled) {
  if (scaled.foretold.empty())
    return "The prediction is untested, since that needs similar runs on at least three node "
           "counts.";
  const calibrate::Comparison& worst = *std::ranges::max_element(
      scaled.foretold, {}, [](const auto& each) { return std::abs(std::log1p(each.error())); });
  const calibrate::Prediction& answer = worst.predicted;
  const double seconds = worst.observed.median_seconds();
  return fmt::format(
      "Fitted to the smaller runs alone, the model predicts {} s ({} to {}) on {}, where {} s was "
      "measured. That is {} too {}, and the measured time is {} the interval.{}",
      rounded(answer.seconds), rounded(answer.low_seconds), rounded(answer.high_seconds),
      place_of(worst.observed.run, scaled), rounded(seconds),
      whole_percent(std::abs(worst.error())), worst.error() < 0 ? "short" : "long",
      seconds >= answer.low_seconds && seconds <= answer.high_seconds ? "inside" : "outside",
      scaled.foretold.size() > 1
          ? fmt::format(" It is the worst of {} such runs.", scaled.foretold.size())
          : "");
}

std::string what_to_measure(const questions::NextRun& next, const Scaled& scaled) {
  using enum questions::NextRun::Reason;
  const calibrate::Estimate widest = next.widest.predicted_seconds.value();
  const std::string factor = rounded(widest.high / widest.low);
  const std::string why =
      next.reason == missed
          ? "It was timed once, and that time is far from the model's, so the job may have been "
            "disturbed."
      : next.reason == between
          ? fmt::format("Its interval is the widest that was asked about, a factor of {}.", factor)
          : fmt::format(
                "The interval on {} spans a factor of {}, and it widens with the distance from the "
                "largest measured run.",
                counted(next.widest.run.nodes, "node"), factor);
  return fmt::format("Measure {} {}, for about {} node-hours. {}", place_of(next.row.run, scaled),
                     next.row.measured_seconds ? "again" : "next",
                     rounded(next.row.planned_node_hours(1).value, 2), why);
}

}  // namespace

std::optional<std::string> doubt_about_growth(const Scaled& scaled) {
  if (!scaled.growth_is_doubtful) return std::nullopt;
  return scaled.timings.growth == Growth::fixed
             ? "The measured times do not fall with the nodes. Did the problem grow with them? "
               "Then give --weak."
             : "The measured times fall with the nodes. Was the problem fixed? Then leave --weak "
               "out.";
}

std::vector<std::string> scale_summary(const Scaled& scaled, std::optional<long> planned_runs) {
  std::vector<std::string> paragraphs{what_the_rows_are(scaled)};
  if (const auto doubt = doubt_about_growth(scaled)) paragraphs.push_back(*doubt);
  for (const ScaledSeries& series : scaled.series) {
    paragraphs.push_back(where_it_stops(series, place_of(series.rows[series.stop].run, scaled)));
    if (&series == &scaled.series.back())
      paragraphs.back() += ' ' + report::scaling_rule_in_words();
    if (planned_runs)
      paragraphs.back() += ' ' + report::planned_in_words(series.rows[series.stop], *planned_runs);
  }
  if (const auto& phase = scaled.worst_phase) {
    paragraphs.push_back(fmt::format(
        "Of the program's own timers, {} loses the most time. Its measured efficiency from {} to "
        "{} is {}, and it then takes {} of the run.",
        phase->name, phase->first_nodes, counted(phase->last_nodes, "node"),
        whole_percent(phase->efficiency), whole_percent(phase->share)));
  }
  paragraphs.push_back(how_well_foretold(scaled));
  paragraphs.push_back(what_to_measure(scaled.next.value(), scaled));
  return paragraphs;
}

std::vector<std::string> scale_summary(const questions::ScaledRecordings& scaled,
                                       std::optional<long> planned_runs) {
  std::vector<std::string> ranks;
  for (const calibrate::InferredRun& run : scaled.inference.runs)
    ranks.insert(ranks.begin(), std::to_string(run.ranks));
  const ScalingRow& stop = scaled.asked.rows[scaled.asked.stop];
  std::string check =
      "It is data-parallel, so each rank is assumed to keep its work. One recording cannot check "
      "that.";
  if (const auto& left_out = scaled.inference.left_out) {
    check = fmt::format(
        "Described from the smaller recordings alone, the run on {} ranks is {} {} than "
        "its replay. The intervals include that error.",
        ranks.back(), whole_percent(std::abs(left_out->time_error)),
        left_out->time_error < 0 ? "shorter" : "longer");
  }
  return {
      fmt::format(
          "The program was recorded on {} {} of {}.{} The predictions are for {} with {} on "
          "each node, on a "
          "platform of {}. Low to high is a 90% interval.",
          listed(ranks), ranks.back() == "1" ? "rank" : "ranks",
          scaled.machines == 1 ? "one machine" : fmt::format("up to {} machines", scaled.machines),
          scaled.recorded.rows.empty()
              ? " Only its messages and its computing are used, so no row is measured."
              : "",
          counted(stop.run.steps, "step"), counted(stop.run.ranks_per_node, "rank"),
          in_words(scaled.session.model().platform)),
      where_it_stops(scaled.asked, counted(stop.run.nodes, "node")) + ' ' +
          report::scaling_rule_in_words() +
          (planned_runs ? ' ' + report::planned_in_words(stop, *planned_runs) : ""),
      check};
}

}  // namespace orrery::cli
