#include "scenarios/table/headings.hpp"

#include <algorithm>
#include <cctype>
#include <span>
#include <vector>

#include "scenarios/table/numbers.hpp"

namespace orrery::scenarios {
namespace {

constexpr std::size_t max_heading_length = 80;

/// `list` has a space on both sides of each word.
bool is_one_of(const std::string& word, std::string_view list) {
  return list.find(' ' + word + ' ') != std::string_view::npos;
}

struct HeadingWord {
  std::string text;
  bool is_bracketed;
};

using HeadingWords = std::span<const HeadingWord>;

/// In lower case. "WallTime [s/step]" has the words wall, time, s, per and step.
std::vector<HeadingWord> words_of_heading(std::string_view heading) {
  std::vector<HeadingWord> words;
  if (heading.size() > max_heading_length) return words;
  bool is_bracketed = false;
  bool is_in_word = false;
  for (std::size_t i = 0; i < heading.size(); ++i) {
    const auto letter = static_cast<unsigned char>(heading[i]);
    if (letter == '(' || letter == '[') is_bracketed = true;
    if (letter == ')' || letter == ']') is_bracketed = false;
    if (letter == '/') words.push_back({"per", is_bracketed});
    if (letter == '%') words.push_back({"percent", is_bracketed});
    const bool is_letter = std::isalnum(letter) || letter >= 0x80;
    if (is_letter) {
      const auto before = static_cast<unsigned char>(i > 0 ? heading[i - 1] : ' ');
      if (!is_in_word || (std::isupper(letter) && std::islower(before)))
        words.push_back({"", is_bracketed});
      words.back().text += static_cast<char>(std::tolower(letter));
    }
    is_in_word = is_letter;
  }
  return words;
}

constexpr std::pair<Quantity, std::string_view> quantity_names[] = {
    {Quantity::nodes, " nodes node hosts "},
    {Quantity::ranks, " ranks rank tasks processes procs proc np pes "},
    {Quantity::cores, " cores core cpus cpucores processors "},
    {Quantity::gpus, " gpus "},
    {Quantity::ranks_per_node, " rankspernode taskspernode processespernode procspernode ppn "},
    {Quantity::cores_per_node, " corespernode cpuspernode "},
    {Quantity::gpus_per_node, " gpuspernode "},
    {Quantity::threads_per_rank,
     " threads threadsperrank threadspertask threadsperprocess cpuspertask "},
    {Quantity::steps, " steps timesteps "},
    {Quantity::size,
     " atoms particles cells elements points gridpoints unknowns dofs dof problemsize n "},
    {Quantity::problem,
     " case testcase mesh meshsize gridsize resolution input inputfile problem dataset system "
     "systemsize benchmark iterations "},
    {Quantity::unit, " unit units timeunit "},
    {Quantity::repetition, " repetition rep repeat trial run sample attempt iter seed date id "},
    {Quantity::job, " jobid jobidraw "},
    {Quantity::job_name, " jobname "},
    {Quantity::job_state, " state status jobstate jobstatus "},
    {Quantity::exit_code, " exitcode "}};

constexpr std::string_view count_words = " number num no nr of total count mpi omp openmp used ";
constexpr std::string_view time_words =
    " time times timing walltime wallclock wall runtime elapsed elapsedraw duration ";
/// These leave a time that of the whole run.
constexpr std::string_view neutral_words =
    " total run clock real execution exec job measured raw to solution in mean average avg median "
    "max best performance perf rate speed throughput hh mm ss h m d dd ";
/// A time with one of these is not how long a run took.
constexpr std::string_view other_time_words =
    " cpu gpu core cores node nodes rank user sys system start end submit queue wait limit stamp "
    "date step steps simulated simulation sim model ns ps fs cycles percent std stddev stdev sd "
    "dev error err ideal predicted expected setup init requested req reserved planned estimated "
    "queued waiting pending ";
constexpr std::string_view step_words =
    " step steps timestep timesteps iteration iterations iter iters it ";

/// Such as "Wall time (s)".
std::optional<TimeHeading> duration_headed(HeadingWords words) {
  if (words.empty()) return std::nullopt;
  TimeHeading time;
  const std::string& last = words.back().text;
  const std::optional<double> unit = seconds_in_unit(last);
  if (unit) {
    time.unit_seconds = *unit;
    words = words.first(words.size() - 1);
  }
  // The last word of "Time (hh:mm)" is no unit.
  const bool ends_in_minutes = is_one_of(last, " mm m min ");
  if (!unit && ends_in_minutes) words = words.first(words.size() - 1);
  if (ends_in_minutes && !words.empty() && is_one_of(words.back().text, " h hh "))
    time.unit_seconds = 3600;
  bool names_time = false;
  for (const auto& [word, is_bracketed] : words) {
    if (is_one_of(word, time_words) || word == "t") {
      names_time |= word != "t";
    } else if (!is_one_of(word, neutral_words)) {
      // In brackets, it may be a unit that is not known here.
      if (is_bracketed || is_one_of(word, other_time_words)) return std::nullopt;
      time.is_whole = false;
    }
  }
  return names_time || unit ? std::optional(time) : std::nullopt;
}

/// The last word, but "katom-step" is not a step.
std::string unit_of_work(HeadingWords words) {
  const std::string& word = words.back().text;
  if (!is_one_of(word, step_words)) return word;
  const std::string before = words.size() > 1 ? words[words.size() - 2].text : "";
  return is_piece_of_problem(before) ? before + "-step" : "step";
}

/// Such as "ns/day" or "Time per step (ms)".
std::optional<TimeHeading> ratio_headed(HeadingWords above, HeadingWords below) {
  if (above.empty() || below.empty()) return std::nullopt;
  const std::string& work = above.back().text;
  if (const auto unit = seconds_in_unit(below.front().text); unit && below.size() == 1) {
    if (is_one_of(work, time_words)) {
      // In "time/s" the slash sets off a unit, and in "time/day" a day is simulated.
      return below.front().text.starts_with("day") ? TimeHeading{.per = "day"}
                                                   : TimeHeading{.unit_seconds = *unit};
    }
    // A simulation advances by nanoseconds or years in a day, but "s/day" is a time.
    if (const auto own = seconds_in_unit(work); !own || *own < 1 || *own >= *unit) {
      return TimeHeading{*unit, unit_of_work(above), true,
                         is_one_of(work, step_words) || is_one_of(work, " ns us years days ")};
    }
  }
  std::vector<HeadingWord> duration(above.begin(), above.end());
  if (below.size() > 1 && seconds_in_unit(below.back().text)) {
    duration.push_back(below.back());
    below = below.first(below.size() - 1);
  }
  std::optional<TimeHeading> time = duration_headed(duration);
  if (!time || is_one_of(below.back().text, " node core cpu gpu rank task process "))
    return std::nullopt;
  time->per = unit_of_work(below);
  return time;
}

}  // namespace

Quantity quantity_headed(std::string_view heading) {
  std::string name;
  for (const HeadingWord& word : words_of_heading(heading)) {
    if (!is_one_of(word.text, count_words)) name += word.text;
  }
  for (const std::string_view prefix : {"", "n", "num", "alloc", "mpi"}) {
    if (!name.starts_with(prefix)) continue;
    for (const auto& [quantity, list] : quantity_names) {
      if (is_one_of(name.substr(prefix.size()), list)) return quantity;
    }
  }
  const std::size_t per = name.find("per");
  if (per != std::string::npos &&
      is_one_of(name.substr(per + 3), " node rank task process proc core gpu ") &&
      (name.starts_with("sizeper") || quantity_headed(name.substr(0, per)) == Quantity::size))
    return Quantity::size_per_worker;
  return Quantity::other;
}

bool is_piece_of_problem(std::string_view unit) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"atom", "particle", "cell", "zone", "element",
                                              "point", "site", "dof", "unknown", "update", "lup",
                                              "flop", "sample", "image", "img", "token", "event"},
      [&](std::string_view piece) { return unit.find(piece) != std::string_view::npos; });
}

std::optional<TimeHeading> time_headed(std::string_view heading) {
  const std::vector<HeadingWord> all = words_of_heading(heading);
  const HeadingWords words(all);
  if (words.empty() || quantity_headed(heading) != Quantity::other) return std::nullopt;
  if (words.back().text == "sypd") return TimeHeading{86'400, "simulated year", true};
  const auto ratios = std::ranges::count(words, "per", &HeadingWord::text);
  if (ratios == 1) {
    const auto per = std::ranges::find(words, "per", &HeadingWord::text);
    return ratio_headed({words.begin(), per}, {per + 1, words.end()});
  }
  // Alone, these are more often a minimum or a mesh's spacing.
  if (ratios > 1 || (words.size() == 1 && is_one_of(words[0].text, " min m h d day days us ")))
    return std::nullopt;
  return duration_headed(words);
}

}  // namespace orrery::scenarios
