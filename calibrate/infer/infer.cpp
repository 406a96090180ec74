#include "calibrate/infer/infer.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "calibrate/infer/check.hpp"
#include "calibrate/infer/data_parallel.hpp"
#include "calibrate/infer/on_gpus.hpp"
#include "scenarios/applications/catalogue.hpp"
#include "scenarios/described/description.hpp"
#include "scenarios/table/csv.hpp"
#include "support/require.hpp"

namespace orrery::calibrate {
namespace {

using namespace infer;

/// A check that misses the time by more than this factor becomes a caveat.
constexpr double trusted_factor = 1.25;

double factor_of(double error) { return std::max(1 + error, 1 / (1 + error)); }

bool can_be_read(const std::string& lines) {
  try {
    scenarios::parse_application(lines + "\n[[phase]]\nname = 'a'\nwork = 1\n", "");
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool is_the_files_own(const std::string& name) {
  return name == "microseconds" || name == "mean" || name == "load" || name == "waiting" ||
         name == iterations_name ||
         (!name.ends_with("_size") &&
          (name.starts_with("rounds_") || name.starts_with("start_up_")));
}

Sizes sizes_of(const Recording& recording) {
  Sizes sizes;
  for (const auto& [name, value] : recording.manifest.sizes) {
    if (name == "steps" || name == "ranks") continue;
    const auto is_free = [](const std::string& size) {
      return size.find('\n') == std::string::npos && !is_the_files_own(size) &&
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
    sources.emplace_back(recording, sizes);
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

std::string timings_text(const Draft& draft, const Recording& largest, const std::string& name) {
  std::vector<std::string> columns{"format", "origin",         "workload", "library",
                                   "nodes",  "ranks_per_node", "grid",     "steps"};
  if (largest.uses_gpus())
    columns.insert(columns.end(), {"device", "workers_per_node", "transfer"});
  for (const auto& [size, value] : draft.runs.front().source->sizes) columns.push_back(size);
  const bool has_solver = draft.runs.front().loop.iterations.has_value();
  if (has_solver) columns.emplace_back(iterations_name);
  columns.insert(columns.end(),
                 {"timed", "seconds", fmt::format("seconds_{}", computing_name), "source"});
  std::string text = scenarios::csv_line(columns);
  for (std::size_t index = 0; index < draft.runs.size(); ++index) {
    const SteppedRun& run = draft.runs[index];
    const Recording& recording = *run.recording;
    const bool is_whole = recording.clock == recording::Clock::wall &&
                          recording.rank_count() % recording.machines == 0;
    const long nodes = is_whole ? recording.machines : recording.rank_count();
    std::vector<std::string> cells{"1",
                                   "measured",
                                   name,
                                   std::string(name_of(recording.library)),
                                   std::to_string(nodes),
                                   std::to_string(recording.rank_count() / nodes),
                                   draft.grid_of(index),
                                   std::to_string(run.steps)};
    if (largest.uses_gpus()) {
      cells.insert(cells.end(), {"gpu", std::to_string(recording.rank_count() / nodes),
                                 sends_from_gpus(largest) ? "direct" : "staged"});
    }
    for (const auto& [size, value] : run.source->sizes) cells.push_back(fmt::format("{}", value));
    if (has_solver)
      cells.push_back(run.loop.iterations ? fmt::format("{:.6g}", *run.loop.iterations) : "");
    const auto steps = static_cast<double>(run.steps);
    const auto time = is_whole ? &Times::measured_seconds : &Times::computing_seconds;
    cells.insert(cells.end(),
                 {is_whole ? "all" : "computing",
                  fmt::format("{:.6g}", run.start_up.*time + steps * (run.step.*time)),
                  fmt::format("{:.6g}", steps * run.step.computing_seconds), recording.name});
    text += scenarios::csv_line(cells);
  }
  return text;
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

void add_caveats(Inference& inference, const Draft& draft, std::span<const Source> sources) {
  const SteppedRun& largest = draft.runs.front();
  std::vector<std::string>& caveats = inference.caveats = draft.written.findings.caveats;
  if (const double error = inference.left_out.value().time_error;
      factor_of(error) > trusted_factor) {
    caveats.push_back(fmt::format(
        "the smaller recordings miss the time of the largest by {:+.0f}%; record more sizes",
        100 * error));
  }
  if (largest.loop.iterations) {
    const auto [fewest, most] = std::ranges::minmax_element(
        draft.runs, {}, [](const SteppedRun& run) { return run.loop.iterations; });
    caveats.push_back(fmt::format(
        "a solver's iterations vary, from {:.0f} to {:.0f} in the recordings' mean steps, and are "
        "not predicted; give yours with --set {}=N",
        fewest->loop.iterations.value_or(0), most->loop.iterations.value_or(0), iterations_name));
  }
  for (const auto& [size, value] : sources.front().sizes) {
    if (follows_ranks(sources, size))
      caveats.push_back(fmt::format(
          "{} grows with the ranks in all recordings, so what each changes by itself is assumed",
          size));
  }
  for (std::size_t index = 0; index < draft.runs.size(); ++index) {
    const InferredRun& run = inference.runs[index];
    if (draft.arrangement.grids[index].sides == usual_sides(run.ranks, draft.arrangement)) continue;
    caveats.push_back(fmt::format(
        "the program chose grids such as {}, which are not the default; give the column grid",
        run.grid));
    break;
  }
  if (std::ranges::count(inference.runs, largest.steps, &InferredRun::steps) <
      std::ssize(inference.runs))
    caveats.emplace_back(
        "the recordings differ in their steps; if the program decides that number, it is not "
        "predicted");
  std::ranges::move(largest.recording->warnings(), std::back_inserter(caveats));
}

/// Patterns hold on far more ranks than a law of growth does, so they are kept unless they miss the
/// largest recording itself. A pipeline's messages, for one, look like a shift.
Patterns better_choice(Draft& draft, std::span<const Source> sources, const Replays& replays) {
  constexpr double clearly_better = 1.25;
  const double with_patterns = factor_of(replays.set_loads(draft));
  if (with_patterns < clearly_better) return Patterns::sought;
  Draft without = draft_of(sources, Patterns::ignored);
  if (with_patterns < clearly_better * factor_of(replays.set_loads(without)))
    return Patterns::sought;
  draft = std::move(without);
  return Patterns::ignored;
}

LeftOut leave_largest_out(const Draft& draft, Patterns patterns, std::span<const Source> sources,
                          const Replays& replays) {
  const long ranks = sources.front().recording->rank_count();
  const auto others = std::ranges::find_if(sources, [&](const Source& source) {
    return source.recording->rank_count() != ranks || source.sizes != sources.front().sizes;
  });
  Draft smaller = draft_of({others, sources.end()}, patterns);
  Replays(*others->recording).set_loads(smaller);
  const bool is_usual =
      draft.arrangement.grids.front().sides == usual_sides(ranks, draft.arrangement);
  const bool shares_grid = !is_usual && smaller.arrangement.axes == draft.arrangement.axes;
  const DescribedRun described(smaller, draft.runs.front(), shares_grid ? draft.grid_of(0) : "",
                               false);
  return {described.amounts(), replays.error_of(described)};
}

std::string file_text(Inference& inference, const Draft& draft, const Recording& largest,
                      const std::string& name) {
  std::vector<long> ranks;
  for (const InferredRun& run : inference.runs) ranks.push_back(run.ranks);
  std::string keys =
      draft.written.keys +
      setting_text(largest, draft.runs.front().recording->library, inference.caveats);
  if (const std::optional<LeftOut>& left_out = inference.left_out) {
    keys += fmt::format(
        "# Without the largest recording, the others miss its replayed time by {:+.1f}%.\n"
        "checked = {{ ranks = {}, error = {:.3f} }}\n",
        100 * left_out->time_error, ranks.front(),
        std::min(factor_of(left_out->time_error) - 1, 1000.0));
  }
  std::string caveats;
  for (std::string caveat : inference.caveats) {
    std::ranges::replace_if(
        caveat,
        [](char letter) { return letter < ' ' || letter > '~' || letter == '"' || letter == '\\'; },
        '?');
    caveats += fmt::format("  \"{}\",\n", caveat);
  }
  return fmt::format(
      "# Inferred from recordings; their ranks: {}.\nformat = {}\nname = \"{}\"\n{}{}{}{}",
      fmt::join(ranks, ", "), scenarios::application_format, name, keys,
      caveats.empty() ? "" : "caveats = [\n" + caveats + "]\n", draft.written.requirements,
      draft.written.tables());
}

Inference with_runs(const Draft& draft, const Recording& largest, const std::string& name) {
  Inference inference{"", timings_text(draft, largest, name), {}, {}, {}};
  for (const SteppedRun& run : draft.runs) {
    const auto [messages, bytes] = traffic_a_step(run);
    const std::string grid = draft.grid_of(inference.runs.size());
    inference.runs.push_back({run.recording->name,
                              run.recording->rank_count(),
                              grid,
                              run.steps,
                              {messages, bytes, run.step.computing_seconds},
                              DescribedRun(draft, run, grid, true).amounts(),
                              run.start_up.computing_seconds});
  }
  return inference;
}

Inference inferred_from(std::span<const Source> sources, const Recording& largest,
                        const std::string& name, const std::string& mismatch) {
  Draft draft = draft_of(sources, Patterns::sought);
  const Replays replays(*sources.front().recording);
  const Patterns patterns = better_choice(draft, sources, replays);
  const LeftOut left_out = leave_largest_out(draft, patterns, sources, replays);
  Inference inference = with_runs(draft, largest, name);
  inference.left_out = left_out;
  add_caveats(inference, draft, sources);
  if (!mismatch.empty()) inference.caveats.push_back(mismatch);
  inference.application = file_text(inference, draft, largest, name);
  return inference;
}

DataParallelJob data_parallel_job(const Recording& recording) {
  try {
    return DataParallelJob(recording);
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "infer needs recordings at three sizes or more, unless the job is data-parallel. {} "
        "is not, since {}; record on more ranks",
        recording.name, error.what()));
  }
}

// The formulas come from what the job would do on a few sizes. Only the recorded one is reported.
Inference inferred_from(const DataParallelJob& job, const Recording& recording,
                        const std::string& name) {
  const std::array made_up{job.on(8), job.on(4), job.on(2)};
  const std::vector<Source> sources = sources_of(made_up);
  Draft draft = draft_of(sources, Patterns::sought);
  const Recording usual = job.on(recording.rank_count());
  const Source source(usual, sizes_of(usual));
  draft.runs = {split_into_steps(source, find_loop(usual).value())};
  draft.arrangement.grids = {{{recording.rank_count(), 1, 1}}};
  Inference inference = with_runs(draft, recording, name);
  inference.caveats = job.caveats();
  std::ranges::move(recording.warnings(), std::back_inserter(inference.caveats));
  inference.application = file_text(inference, draft, recording, name);
  return inference;
}

}  // namespace

double relative_error(double predicted, double measured) {
  return predicted == measured ? 0 : predicted / std::max(measured, 1e-12) - 1;
}

Inference infer_application(std::span<const Recording> recordings, const std::string& typed_name) {
  const bool is_usable = typed_name.find_first_of("'\"\\\n") == std::string::npos &&
                         can_be_read(fmt::format("name = '{}'", typed_name));
  const std::string name = is_usable ? typed_name : "recorded";
  // The drafts are put in use to be checked.
  const scenarios::CatalogueScope scope((scenarios::Catalogue()));
  if (recordings.size() == 1)
    return inferred_from(data_parallel_job(recordings.front()), recordings.front(), name);
  const auto on_gpus = std::ranges::count_if(recordings, &Recording::uses_gpus);
  require(on_gpus == 0 || std::ranges::count(recordings, recordings.front().gpu, &Recording::gpu) ==
                              std::ssize(recordings),
          "the recordings are mismatched: they were not all made on one kind of GPU");
  std::vector<Recording> flat;
  if (on_gpus > 0) std::ranges::transform(recordings, std::back_inserter(flat), flattened);
  const std::span<const Recording> used = on_gpus > 0 ? flat : recordings;
  const std::vector<Source> sources = sources_of(used);
  const std::string mismatch = mismatch_of(sources);
  try {
    return inferred_from(sources, recordings[sources.front().recording - used.data()], name,
                         mismatch);
  } catch (const InputError& error) {
    require(mismatch.empty(), "the recordings are mismatched: {}; {}", mismatch, error.what());
    throw InputError(
        fmt::format("cannot describe this program, so nothing was written: {}. A recording can "
                    "still be replayed at its own size, with predict --recording",
                    error.what()));
  }
}

}  // namespace orrery::calibrate
