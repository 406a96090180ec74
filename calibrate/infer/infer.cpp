#include "calibrate/infer/infer.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "calibrate/infer/description.hpp"
#include "model/inventory.hpp"
#include "scenarios/described/in_use.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/csv.hpp"
#include "support/require.hpp"

namespace orrery::calibrate {
namespace {

using namespace infer;

/// Limits on the error for the held-out recording. Exceeding either of the first two gives a
/// warning; exceeding the third means that nothing is written.
constexpr double trusted_traffic_error = 0.05;
constexpr double trusted_computing_error = 0.25;
constexpr double refused_traffic_error = 0.5;

/// If steps take this many times their computing even on a perfect network, the ranks wait for each
/// other in a way that a description cannot express.
constexpr double notable_waiting_ratio = 1.5;

struct Source {
  const Recording* recording;
  std::vector<Actions> actions;
  /// Keyed by names that are valid in an application file.
  Sizes sizes;
};

struct Draft {
  std::vector<SteppedRun> runs;
  Arrangement arrangement{};
  std::string text{};
  std::vector<std::string> warnings{};
};

bool can_be_read(const std::string& lines) {
  try {
    scenarios::parse_application(lines + "\n[[phase]]\nname = 'a'\nwork = 1\n", "");
    return true;
  } catch (const InputError&) {
    return false;
  }
}

Sizes sizes_of(const Recording& recording) {
  Sizes sizes;
  for (const auto& [name, value] : recording.manifest.sizes) {
    if (name == "steps" || name == "ranks") continue;
    const auto is_free = [](const std::string& size) {
      return size.find('\n') == std::string::npos && size != "microseconds" &&
             can_be_read(fmt::format("name = 'a'\n[sizes]\n{} = 1", size));
    };
    require(value > 0 && (is_free(name) || is_free(name + "_size")),
            "{} has a size '{}' that an application file cannot have; correct it in its {}",
            recording.name, name, recording::manifest_name);
    sizes[is_free(name) ? name : name + "_size"] = value;
  }
  return sizes;
}

/// Checks the recordings, and sorts them largest first.
std::vector<Source> sources_of(std::span<const Recording> recordings) {
  std::vector<Source> sources;
  std::set<std::pair<long, Sizes>> different;
  for (const Recording& recording : recordings) {
    require(recording.rank_count() > 1, "{} is of one rank, which sends nothing; leave it out",
            recording.name);
    const Sizes sizes = sizes_of(recording);
    const auto name_of = [](const auto& size) { return size.first; };
    require(
        sources.empty() || std::ranges::equal(sizes, sources.front().sizes, {}, name_of, name_of),
        "{} and {} are mismatched: they name different sizes; give all the same --size names",
        recordings.front().name, recording.name);
    different.emplace(recording.rank_count(), sizes);
    sources.push_back({&recording, actions_of(recording), sizes});
  }
  require(different.size() >= 3,
          "infer needs recordings at three sizes or more, and these have {}; record on more ranks",
          different.size());
  std::ranges::stable_sort(sources, std::greater(), [](const Source& source) {
    return std::pair(source.recording->rank_count(), source.sizes);
  });
  return sources;
}

/// A warning if two recordings have no call site in common, else empty. A program may be rebuilt
/// for each size, so this alone is not an error.
std::string mismatch_of(std::span<const Source> sources) {
  const Recording& largest = *sources.front().recording;
  for (const Source& source : sources) {
    const std::vector<recording::Site>& sites = source.recording->sites;
    const auto site_of = [](const recording::Site& site) {
      return std::tie(site.function, site.caller);
    };
    if (std::ranges::find_first_of(sites, largest.sites, {}, site_of, site_of) == sites.end())
      return fmt::format("{} and {} have no call in common, so they may be of different programs",
                         largest.name, source.recording->name);
  }
  return "";
}

Draft draft_with(std::span<const Source> sources, const std::string& name, StepLength length) {
  Draft draft;
  for (const Source& source : sources)
    draft.runs.push_back(find_steps(*source.recording, source.actions, length));
  align_cadences(draft.runs);
  draft.arrangement = find_arrangement(draft.runs);
  std::vector<Sample> places;
  for (std::size_t index = 0; index < sources.size(); ++index)
    places.push_back({sources[index].sizes, draft.arrangement.grids[index].sides});
  draft.text = description_text(name, draft.runs, draft.arrangement, places, draft.warnings);
  return draft;
}

/// Uses the shortest step, unless a longer one makes the recordings more alike.
Draft draft_of(std::span<const Source> sources, const std::string& name) {
  std::optional<Draft> best;
  std::optional<InputError> refusal;
  for (const StepLength length : {StepLength::shortest, StepLength::between_collectives,
                                  StepLength::between_rare_collectives}) {
    try {
      Draft draft = draft_with(sources, name, length);
      if (!best || (draft.warnings.empty() && !best->warnings.empty())) best = std::move(draft);
      if (best->warnings.empty()) break;
    } catch (const InputError& error) {
      if (!refusal) refusal = error;
    }
  }
  if (!best) throw InputError(refusal.value());
  return std::move(*best);
}

std::string grid_text(Triple sides, int axes) {
  std::fill(sides.begin() + axes, sides.end(), 0);
  return scenarios::sides_text(sides);
}

StepAmounts described_by(const Draft& draft, const Source& source, long steps,
                         const std::string& grid) {
  // Drop the `requires` conditions: only the error of the formulas is being measured.
  std::string text = draft.text;
  if (const std::size_t start = text.find("requires = ["); start != std::string::npos)
    text.erase(start, text.find("\n]\n", start) + 3 - start);
  const scenarios::Described application = scenarios::parse_application(text, "the inferred file");
  scenarios::use_applications({application});
  const long ranks = source.recording->rank_count();
  std::vector<std::string> settings{fmt::format("workload={}", name_of(application.get())),
                                    fmt::format("nodes={}", ranks), fmt::format("steps={}", steps),
                                    fmt::format("library={}", name_of(source.recording->library))};
  if (!grid.empty()) settings.push_back("grid=" + grid);
  for (const auto& [size, value] : source.sizes)
    settings.push_back(fmt::format("{}={}", size, value));
  StepAmounts amounts;
  for (const model::PhaseInventory& phase :
       model::inventory_of(scenarios::from_settings(settings))) {
    amounts.messages += phase.messages / static_cast<double>(steps);
    amounts.bytes += phase.message_bytes / static_cast<double>(steps);
    amounts.computing_seconds += phase.units * seconds_a_unit / static_cast<double>(steps * ranks);
  }
  return amounts;
}

std::string timings_text(const Draft& draft, std::span<const Source> sources,
                         const std::string& name) {
  std::vector<std::string> columns{"format", "origin",         "workload", "library",
                                   "nodes",  "ranks_per_node", "grid",     "steps"};
  for (const auto& [size, value] : sources.front().sizes) columns.push_back(size);
  columns.insert(columns.end(),
                 {"timed", "seconds", fmt::format("seconds_{}", computing_name), "source"});
  std::string text = scenarios::csv_line(columns);
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const SteppedRun& run = draft.runs[index];
    const Recording& recording = *run.recording;
    const bool is_whole = recording.clock == recording::Clock::wall &&
                          recording.rank_count() % recording.machines == 0;
    const long nodes = is_whole ? recording.machines : recording.rank_count();
    std::vector<std::string> cells{
        "1",
        "measured",
        name,
        std::string(name_of(recording.library)),
        std::to_string(nodes),
        std::to_string(recording.rank_count() / nodes),
        grid_text(draft.arrangement.grids[index].sides, draft.arrangement.axes),
        std::to_string(run.steps)};
    for (const auto& [size, value] : sources[index].sizes)
      cells.push_back(fmt::format("{}", value));
    cells.insert(cells.end(),
                 {is_whole ? "all" : "computing",
                  fmt::format("{:.6g}", is_whole ? run.wall_seconds : run.computing_seconds),
                  fmt::format("{:.6g}", run.computing_seconds), recording.name});
    text += scenarios::csv_line(cells);
  }
  return text;
}

std::string errors_in_words(const StepAmounts& predicted, const StepAmounts& measured) {
  const auto error = [&](double StepAmounts::* amount) {
    return 100 * relative_error(predicted.*amount, measured.*amount);
  };
  return fmt::format("messages {:+.1f}%, bytes {:+.1f}%, computing {:+.0f}%",
                     error(&StepAmounts::messages), error(&StepAmounts::bytes),
                     error(&StepAmounts::computing_seconds));
}

/// One run may be missed, as when ranks are left without work. If all are, the structure is wrong.
void require_reproduced(const std::vector<InferredRun>& runs) {
  const auto is_close = [](const InferredRun& run) {
    return std::abs(relative_error(run.described.messages, run.measured.messages)) <=
               2 * trusted_traffic_error &&
           std::abs(relative_error(run.described.bytes, run.measured.bytes)) <=
               2 * trusted_traffic_error;
  };
  require(std::ranges::any_of(runs, is_close),
          "the best description misses even the recordings themselves, {} with {}",
          runs.front().recording, errors_in_words(runs.front().described, runs.front().measured));
}

/// Predicts the largest recording from the others, and returns the result in words.
std::string leave_largest_out(Inference& inference, const Draft& draft,
                              std::span<const Source> sources, const std::string& name) {
  const InferredRun& largest = inference.runs.front();
  const auto others = std::ranges::find_if(sources, [&](const Source& source) {
    return source.recording->rank_count() != largest.ranks || source.sizes != sources.front().sizes;
  });
  try {
    const Draft smaller = draft_of({others, sources.end()}, name);
    const bool is_usual =
        draft.arrangement.grids.front().sides == usual_sides(largest.ranks, draft.arrangement);
    const bool shares_grid = !is_usual && smaller.arrangement.axes == draft.arrangement.axes;
    inference.left_out =
        described_by(smaller, sources.front(), largest.steps, shares_grid ? largest.grid : "");
  } catch (const InputError& error) {
    inference.warnings.push_back(
        fmt::format("it could not be checked, since the smaller recordings give no description: {}",
                    error.what()));
    return "It is not checked.";
  }
  const auto error = [&](double StepAmounts::* amount) {
    return std::abs(relative_error(*inference.left_out.*amount, largest.measured.*amount));
  };
  const double traffic_error = std::max(error(&StepAmounts::messages), error(&StepAmounts::bytes));
  const std::string errors = errors_in_words(*inference.left_out, largest.measured);
  // Two sizes often cannot determine a formula for bytes, so then judge only the message count.
  const double telling_error =
      sources.end() - others > 2 ? traffic_error : error(&StepAmounts::messages);
  require(telling_error <= refused_traffic_error,
          "it changes with size: the smaller recordings mispredict {} with {}", largest.recording,
          errors);
  if (traffic_error > trusted_traffic_error ||
      error(&StepAmounts::computing_seconds) > trusted_computing_error)
    inference.warnings.push_back(fmt::format(
        "larger runs may be as far off as the check was ({}); record more sizes", errors));
  return fmt::format("Without the largest, the others predict it with these errors: {}.", errors);
}

/// Whether a size goes with a power of the ranks, so that the runs cannot tell their effects apart.
bool follows_ranks(std::span<const Source> sources, const std::string& size) {
  constexpr double close_correlation = 0.99;
  const auto count = static_cast<double>(sources.size());
  double x = 0, y = 0, xx = 0, xy = 0, yy = 0;
  for (const Source& source : sources) {
    const double log_ranks = std::log(static_cast<double>(source.recording->rank_count()));
    const double log_size = std::log(source.sizes.at(size) / sources.front().sizes.at(size));
    x += log_ranks;
    y += log_size;
    xx += log_ranks * log_ranks;
    xy += log_ranks * log_size;
    yy += log_size * log_size;
  }
  return yy > 0 && std::abs(count * xy - x * y) >
                       close_correlation * std::sqrt((count * xx - x * x) * (count * yy - y * y));
}

void add_warnings(Inference& inference, const Draft& draft, std::span<const Source> sources) {
  const SteppedRun& largest = draft.runs.front();
  std::vector<std::string>& warnings = inference.warnings;
  if (const double ratio = largest.ideal_seconds / largest.computing_seconds;
      ratio > notable_waiting_ratio) {
    warnings.push_back(
        fmt::format("even on a perfect network, the steps of {} would take {:.2g} times the mean "
                    "rank's computing; the "
                    "description lacks that imbalance, pipeline or noise",
                    largest.recording->name, ratio));
  }
  for (const auto& [size, value] : sources.front().sizes) {
    if (follows_ranks(sources, size))
      warnings.push_back(fmt::format(
          "{} grows with the ranks in all recordings, so what each changes by itself is assumed",
          size));
  }
  std::vector<std::string> unusual;
  for (std::size_t index = 0; index < draft.runs.size(); ++index) {
    const InferredRun& run = inference.runs[index];
    if (draft.arrangement.grids[index].sides != usual_sides(run.ranks, draft.arrangement))
      unusual.push_back(run.grid);
    const auto idle = std::ranges::count_if(draft.runs[index].actions, [](const Actions& actions) {
      return std::ranges::none_of(actions, &Action::is_message);
    });
    if (idle > 1 && idle < run.ranks)
      warnings.push_back(fmt::format(
          "{} of the {} ranks of {} send no messages; the description has all take part", idle,
          run.ranks, run.recording));
  }
  if (!unusual.empty())
    warnings.push_back(fmt::format(
        "the program chose grids such as {}, which are not the default; give the column grid",
        unusual.front()));
  if (std::ranges::count(inference.runs, largest.steps, &InferredRun::steps) <
      std::ssize(inference.runs))
    warnings.emplace_back(
        "the recordings differ in their steps; if the program decides that number, it is not "
        "predicted");
  std::ranges::move(largest.recording->warnings(), std::back_inserter(warnings));
}

}  // namespace

double relative_error(double predicted, double measured) {
  return predicted == measured ? 0 : predicted / std::max(measured, 1e-12) - 1;
}

Inference infer_application(std::span<const Recording> recordings, const std::string& typed_name) {
  const bool is_usable = typed_name.find_first_of("'\"\\\n") == std::string::npos &&
                         can_be_read(fmt::format("name = '{}'", typed_name));
  const std::string name = is_usable ? typed_name : "recorded";
  const std::vector<Source> sources = sources_of(recordings);
  const std::string mismatch = mismatch_of(sources);
  try {
    const Draft draft = draft_of(sources, name);
    Inference inference{"", timings_text(draft, sources, name), {}, {}, draft.warnings};
    std::vector<long> ranks;
    for (std::size_t index = 0; index < sources.size(); ++index) {
      const SteppedRun& run = draft.runs[index];
      const auto [messages, bytes] = traffic_a_step(run);
      const std::string grid =
          grid_text(draft.arrangement.grids[index].sides, draft.arrangement.axes);
      inference.runs.push_back(
          {run.recording->name,
           ranks.emplace_back(run.recording->rank_count()),
           grid,
           run.steps,
           {messages, bytes, run.computing_seconds / static_cast<double>(run.steps)},
           described_by(draft, sources[index], run.steps, grid)});
    }
    require_reproduced(inference.runs);
    if (!mismatch.empty()) inference.warnings.push_back(mismatch);
    const std::string check = leave_largest_out(inference, draft, sources, name);
    add_warnings(inference, draft, sources);
    inference.application = fmt::format(
        "# One step, inferred from recordings on {} ranks. The steps are {:.0f}% of the largest's "
        "computing;\n"
        "# its set-up is left out.\n# {}\n",
        fmt::join(ranks, ", "), 100 * draft.runs.front().computing_share(), check);
    for (std::string warning : inference.warnings) {
      std::ranges::replace_if(
          warning, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
      inference.application += fmt::format("# Warning: {}.\n", warning);
    }
    inference.application += draft.text;
    return inference;
  } catch (const InputError& error) {
    require(mismatch.empty(), "the recordings are mismatched: {}; {}", mismatch, error.what());
    throw InputError(
        fmt::format("cannot describe this program, so nothing was written: {}. A recording can "
                    "still be replayed at its own size, with predict --recording",
                    error.what()));
  }
}

}  // namespace orrery::calibrate
