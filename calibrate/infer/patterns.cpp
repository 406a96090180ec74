#include "calibrate/infer/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <utility>

#include "scenarios/collectives/rules.hpp"
#include "scenarios/forms/neighbours.hpp"

namespace orrery::calibrate::infer {
namespace {

/// How far ranks may differ in the number of messages to their neighbours.
constexpr double tolerated_unevenness = 0.15;

using Pair = std::pair<long, long>;

/// What one call site does in a run.
struct Traffic {
  std::int32_t site = 0;
  std::map<Pair, double> messages{};
  /// Of its smallest and its largest message.
  std::pair<double, double> bytes{std::numeric_limits<double>::infinity(), 0};
  /// The messages that follow a wait, less those that do not.
  double waiting_majority = 0;
  /// By communicator.
  std::map<std::int32_t, double> collective_calls{};
  /// Its share of the run's calls, or of the run's bytes if that is larger.
  double share = 0;
};

std::vector<Traffic> traffic_of(const SteppedRun& run) {
  std::map<std::int32_t, Traffic> by_site;
  std::map<std::int32_t, std::pair<double, double>> amounts;
  std::pair<double, double> all(0, 1);
  for (long rank = 0; rank < std::ssize(run.actions); ++rank) {
    for (const Action& action : run.actions[rank]) {
      Traffic& traffic = by_site.try_emplace(action.site, Traffic{action.site}).first->second;
      ++(action.is_message() ? traffic.messages[{rank, action.peer}]
                             : traffic.collective_calls[action.communicator]);
      traffic.bytes = {std::min(traffic.bytes.first, action.bytes),
                       std::max(traffic.bytes.second, action.bytes)};
      traffic.waiting_majority += action.follows_wait ? 1 : -1;
      for (auto* sum : {&all, &amounts[action.site]})
        *sum = {sum->first + 1, sum->second + action.bytes};
    }
  }
  std::vector<Traffic> list;
  for (auto& [site, traffic] : by_site) {
    traffic.share = std::max(amounts[site].first / all.first, amounts[site].second / all.second);
    list.push_back(std::move(traffic));
  }
  return list;
}

bool is_along(const Grid& grid, std::optional<int> axis, long from, long to) {
  Triple place = grid.place_of(from);
  if (axis) place.at(*axis) = grid.place_of(to).at(*axis);
  return !axis || place == grid.place_of(to);
}

/// Ranks that got no share of the problem may stay out of a transpose.
bool is_all_to_all(const Traffic& traffic, const Grid& grid, std::optional<int> axis) {
  std::set<long> senders;
  for (const auto& [pair, count] : traffic.messages) {
    if (!is_along(grid, axis, pair.first, pair.second)) return false;
    senders.insert(pair.first);
  }
  const long active = std::ssize(senders);
  const long members = axis ? grid.sides.at(*axis) : active;
  return 2 * active > grid.ranks() && std::ssize(traffic.messages) == active * (members - 1);
}

bool follows(const Traffic& traffic, const std::optional<CollectiveForm>& form, const Grid& grid) {
  if (!form) {
    // On a small torus all ranks are neighbours, but a halo's corners are far smaller than its
    // faces.
    constexpr long fewest_ranks = 9;
    constexpr double alike_ratio = 4;
    if (grid.ranks() >= fewest_ranks && traffic.bytes.second < alike_ratio * traffic.bytes.first &&
        std::ssize(traffic.messages) == grid.ranks() * (grid.ranks() - 1))
      return false;
    return std::ranges::all_of(traffic.messages, [&](const auto& entry) {
      return offset_between(grid, entry.first.first, entry.first.second).has_value();
    });
  }
  const auto differs = [&](const auto& entry) {
    return entry.second != traffic.messages.begin()->second;
  };
  if (std::ranges::any_of(traffic.messages, differs)) return false;
  if (form->kind == CollectiveKind::alltoall) return is_all_to_all(traffic, grid, form->axis);
  std::set<Pair> pairs;
  for_each_message(*form, grid.ranks(), 1, {},
                   [&](long from, long to, long) { pairs.emplace(from, to); });
  return std::ranges::equal(pairs, traffic.messages, {}, {},
                            [](const auto& entry) { return entry.first; });
}

/// The patterns that messages may follow, the most common first.
std::vector<std::optional<CollectiveForm>> sender_forms(int axes) {
  using enum CollectiveKind;
  std::vector<std::optional<CollectiveForm>> forms{std::nullopt};
  for (const auto& [kind, algorithm] : {std::pair(alltoall, Algorithm::pairwise),
                                        {reduce, Algorithm::binomial},
                                        {reduce, Algorithm::linear},
                                        {bcast, Algorithm::binomial},
                                        {bcast, Algorithm::binomial_doubling},
                                        {bcast, Algorithm::linear},
                                        {allreduce, Algorithm::recursive_doubling}})
    forms.emplace_back(CollectiveForm{kind, algorithm, {}, true});
  for (int axis = 0; axes > 1 && axis < axes; ++axis)
    forms.emplace_back(CollectiveForm{alltoall, Algorithm::pairwise, axis, true});
  return forms;
}

/// An all-to-all goes pair by pair only if its ranks wait between their messages.
std::optional<CollectiveForm> as_sent(std::optional<CollectiveForm> form, const Traffic& traffic) {
  if (form && form->kind == CollectiveKind::alltoall && traffic.waiting_majority < 0)
    form->algorithm = Algorithm::linear;
  return form;
}

/// How well one grid explains one run.
struct Trial {
  Grid grid;
  decltype(Arrangement::senders) senders;
  double stray_share = 0;
  std::vector<const Traffic*> strays{};
  std::vector<const Traffic*> to_neighbours{};
  double neighbours_share = 0;
  double unevenness = 0;
  /// Messages per step to one neighbour, for each axis that has any.
  std::vector<double> face_messages{};

  double misfit() const { return stray_share + unevenness * std::min(neighbours_share, 1.0); }
};

/// Every rank that has a neighbour at some offset should send it as many messages as the others.
void judge_neighbours(Trial& trial, long steps) {
  std::map<Pair, double> messages;
  trial.neighbours_share = 0;
  trial.face_messages.clear();
  for (const Traffic* traffic : trial.to_neighbours) {
    trial.neighbours_share += traffic->share;
    for (const auto& [pair, count] : traffic->messages) messages[pair] += count;
  }
  const Grid& grid = trial.grid;
  double all = 0;
  double deviation = 0;
  std::array<std::pair<double, double>, 8> by_axes{};
  for (const Triple& offset : neighbour_offsets()) {
    std::vector<double> counts;
    double ways = 1;
    for (int axis = 0; axis < scenarios::max_axes; ++axis)
      ways *= offset.at(axis) != 0 && is_two_round(grid, axis) ? 2 : 1;
    for (long rank = 0; rank < grid.ranks(); ++rank) {
      const std::optional<long> to = grid.rank_at(grid.place_of(rank), offset);
      if (!to || offset_between(grid, rank, *to) != offset) continue;
      const auto sent = messages.find({rank, *to});
      counts.push_back(sent == messages.end() ? 0 : sent->second);
    }
    const double sum = std::accumulate(counts.begin(), counts.end(), 0.0);
    for (const double count : counts)
      deviation += std::abs(count - sum / static_cast<double>(counts.size()));
    all += sum;
    by_axes.at(axes_of(offset)).first += sum;
    by_axes.at(axes_of(offset)).second += ways * static_cast<double>(counts.size() * steps);
  }
  trial.unevenness = all > 0 ? deviation / all : 0;
  for (const int face : {1, 2, 4}) {
    if (const auto [sent, chances] = by_axes.at(face); sent > 0)
      trial.face_messages.push_back(sent / chances);
  }
}

/// A site keeps the pattern that was found for it in the larger runs.
Trial try_grid(const SteppedRun& run, const std::vector<Traffic>& all, const Grid& grid,
               const Arrangement& so_far) {
  Trial trial{grid, so_far.senders};
  for (const Traffic& traffic : all) {
    bool fits = std::ranges::all_of(traffic.collective_calls, [&](const auto& calls) {
      return form_of(Operation::barrier, run.recording->communicators[calls.first], grid)
          .has_value();
    });
    if (!traffic.messages.empty()) {
      const std::uint64_t hash = run.recording->sites[traffic.site].hash;
      const auto known = so_far.senders.find(hash);
      const auto forms =
          known == so_far.senders.end() ? sender_forms(so_far.axes) : std::vector{known->second};
      const auto form = std::ranges::find_if(
          forms, [&](const auto& each) { return follows(traffic, each, grid); });
      fits = form != forms.end();
      if (fits)
        trial.senders[hash] = known == so_far.senders.end() ? as_sent(*form, traffic) : *form;
      if (fits && !*form) trial.to_neighbours.push_back(&traffic);
    }
    if (!fits) trial.strays.push_back(&traffic);
  }
  judge_neighbours(trial, run.steps);
  // Sites that are uneven by themselves may make an even whole, as those of odd and even ranks do.
  if (trial.unevenness > tolerated_unevenness) {
    for (const Traffic* traffic : std::exchange(trial.to_neighbours, {})) {
      Trial alone{.grid = grid, .senders = {}, .to_neighbours = {traffic}};
      judge_neighbours(alone, run.steps);
      (alone.unevenness > tolerated_unevenness ? trial.strays : trial.to_neighbours)
          .push_back(traffic);
    }
    judge_neighbours(trial, run.steps);
  }
  for (const Traffic* traffic : trial.strays) trial.stray_share += traffic->share;
  return trial;
}

/// All grids of that many ranks, in order of preference.
std::vector<Grid> grids_for(long ranks, const Arrangement& arrangement) {
  std::vector<Grid> grids;
  for (long x = 1; x <= ranks; ++x) {
    for (long y = 1; ranks % x == 0 && y <= ranks / x; ++y) {
      const Triple sides{x, y, ranks / x / y};
      const auto unused = std::span(sides).subspan(arrangement.axes);
      if (ranks / x % y == 0 && std::ranges::count(unused, 1) == std::ssize(unused))
        grids.push_back({sides, arrangement.periodic});
    }
  }
  const Triple usual = usual_sides(ranks, arrangement);
  std::ranges::stable_sort(grids, {}, [&](const Grid& grid) {
    return std::pair(grid.sides != usual, std::ranges::max(grid.sides));
  });
  return grids;
}

struct Hypothesis {
  Arrangement arrangement;
  std::vector<Trial> trials{};
  double cost = 0;
};

Hypothesis tested(Arrangement arrangement, std::span<const SteppedRun> runs,
                  const std::vector<std::vector<Traffic>>& traffic) {
  // Each of these penalties only breaks ties left by the ones before it.
  constexpr double cost_of_changing_counts = 0.05;
  constexpr double cost_of_an_axis = 2e-3;
  constexpr double cost_of_an_unusual_grid = 1e-4;
  constexpr double cost_of_a_wall = 1e-5;
  Hypothesis hypothesis{std::move(arrangement)};
  Arrangement& own = hypothesis.arrangement;
  std::vector<double> face_messages;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    std::optional<Trial> best;
    const long ranks = runs[index].recording->rank_count();
    for (const Grid& grid : grids_for(ranks, own)) {
      Trial trial = try_grid(runs[index], traffic[index], grid, own);
      if (!best || trial.misfit() < best->misfit() - cost_of_an_axis) best = std::move(trial);
    }
    const Trial& trial = hypothesis.trials.emplace_back(std::move(best.value()));
    own.senders = trial.senders;
    own.grids.push_back(trial.grid);
    hypothesis.cost += trial.misfit() +
                       (trial.grid.sides == usual_sides(ranks, own) ? 0 : cost_of_an_unusual_grid);
    face_messages.insert(face_messages.end(), trial.face_messages.begin(),
                         trial.face_messages.end());
  }
  // On an axis of two ranks, periodicity shows only as twice as many messages to the neighbour.
  for (const double messages : face_messages) {
    hypothesis.cost += cost_of_changing_counts *
                       std::abs(std::log(messages / face_messages.front())) /
                       static_cast<double>(face_messages.size());
  }
  const bool could_wrap = !face_messages.empty() && face_messages.front() > 0.75;
  const auto walls =
      static_cast<double>(std::ranges::count(std::span(own.periodic).first(own.axes), false));
  hypothesis.cost += cost_of_an_axis * own.axes + (could_wrap ? 1 : -1) * cost_of_a_wall * walls;
  return hypothesis;
}

}  // namespace

const std::vector<Triple>& neighbour_offsets() {
  static const std::vector<Triple> offsets = scenarios::offsets_around(scenarios::max_axes);
  return offsets;
}

Triple usual_sides(long ranks, const Arrangement& arrangement) {
  Triple sides = scenarios::balanced_sides(ranks, arrangement.axes);
  if (arrangement.longest_last) std::reverse(sides.begin(), sides.begin() + arrangement.axes);
  return sides;
}

std::optional<Triple> offset_between(const Grid& grid, long from, long to) {
  const Triple here = grid.place_of(from);
  Triple offset = grid.place_of(to);
  for (int axis = 0; axis < scenarios::max_axes; ++axis) {
    const long side = grid.sides.at(axis);
    long& part = offset.at(axis) -= here.at(axis);
    if (grid.periodic.at(axis) && part != 0)
      part = (part + side) % side == 1 ? 1 : (part + side) % side - side;
    if (std::abs(part) > 1) return std::nullopt;
  }
  return offset;
}

CollectiveForm form_of_all(Operation operation) {
  // A gather moves what a flat reduction does, and a scatter what a flat broadcast does.
  const bool is_flat = operation == Operation::gather || operation == Operation::scatter;
  return {!is_flat                         ? recording::kind_of(operation)
          : operation == Operation::gather ? CollectiveKind::reduce
                                           : CollectiveKind::bcast,
          is_flat ? Algorithm::linear : Algorithm::automatic};
}

std::optional<CollectiveForm> form_of(Operation operation, const std::vector<long>& members,
                                      const Grid& grid) {
  CollectiveForm form = form_of_all(operation);
  if (std::ssize(members) == grid.ranks()) return form;
  for (int axis = 0; axis < scenarios::max_axes; ++axis) {
    form.axis = axis;
    const auto is_on_line = [&](long member) {
      return is_along(grid, axis, members.front(), member);
    };
    if (std::ssize(members) == grid.sides.at(axis) && std::ranges::all_of(members, is_on_line))
      return form;
  }
  return std::nullopt;
}

long for_each_message(const CollectiveForm& form, long members, long bytes,
                      scenarios::Library library,
                      const std::function<void(long, long, long)>& each) {
  using namespace scenarios;
  CollectiveCall call{form.kind, form.algorithm, NodesOfMembers::of(members, std::identity()),
                      bytes};
  choose_algorithm(call, library, {});
  long turns = 0;
  for (const Phase& phase : plan_of(call)) {
    turns += phase.turns();
    for (long turn = 0; turn < phase.turns(); ++turn) {
      phase.deliveries_in_turn(turn, {0, members}, [&](const Delivery& delivery) {
        each(delivery.from, delivery.to, delivery.piece.size());
      });
    }
  }
  return turns;
}

Arrangement find_arrangement(std::span<const SteppedRun> runs) {
  std::vector<std::vector<Traffic>> traffic;
  for (const SteppedRun& run : runs) traffic.push_back(traffic_of(run));
  std::optional<Hypothesis> best;
  for (int axes = 1; axes <= scenarios::max_axes; ++axes) {
    for (int wrapping = 0; wrapping < 1 << axes; ++wrapping) {
      for (const bool longest_last : {false, true}) {
        Hypothesis hypothesis = tested(
            {axes, {(wrapping & 1) != 0, (wrapping & 2) != 0, (wrapping & 4) != 0}, longest_last},
            runs, traffic);
        if (!best || hypothesis.cost < best->cost) best = std::move(hypothesis);
      }
    }
  }
  Arrangement found = best.value().arrangement;
  for (auto run = runs.begin(); const Trial& trial : best.value().trials) {
    for (const Traffic* stray : trial.strays)
      found.strays.insert(run->recording->sites[stray->site].hash);
    ++run;
  }
  return found;
}

}  // namespace orrery::calibrate::infer
