#include "calibrate/infer/slots.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include <fmt/ranges.h>

namespace orrery::calibrate::infer {
namespace {

/// A pattern below this share of a step's calls and bytes is too small to spoil a description.
constexpr double minor_share = 0.1;
/// A pattern with more passes per step than this is written as one phase that repeats.
constexpr long most_separate_passes = 24;

using Key = std::pair<Cadence, Pattern>;

/// All that one run does in one pattern and cadence.
struct Stream {
  /// By rank, in order.
  std::vector<std::vector<const Action*>> actions;
  /// The number of actions of each rank in one pass.
  std::vector<long> in_a_pass;
  double visits = 0;
  double count = 0;
  double bytes = 0;

  double passes() const {
    return count / visits /
           static_cast<double>(std::accumulate(in_a_pass.begin(), in_a_pass.end(), 0L));
  }

  bool has_exactly(long passes) const {
    for (std::size_t rank = 0; rank < actions.size(); ++rank) {
      if (std::ssize(actions[rank]) != passes * in_a_pass[rank] * std::lround(visits)) return false;
    }
    return true;
  }
};

int along_of(const Pattern& pattern) {
  if (const auto* halo = std::get_if<HaloPart>(&pattern)) return halo->along;
  if (const auto* shift = std::get_if<Shift>(&pattern)) return axes_of(shift->offset);
  const std::optional<int> axis = std::get<CollectiveForm>(pattern).axis;
  return axis ? 1 << *axis : 0;
}

/// Whether the predicate is true for any axis that the pattern goes along.
bool has_axis(const Pattern& pattern, const std::function<bool(int)>& holds) {
  const int along = along_of(pattern);
  return ((along & 1) != 0 && holds(0)) || ((along & 2) != 0 && holds(1)) ||
         ((along & 4) != 0 && holds(2));
}

class Sorter {
 public:
  Sorter(std::span<const SteppedRun> runs, const Arrangement& arrangement)
      : runs_(runs), arrangement_(arrangement) {
    for (std::size_t index = 0; index < runs.size(); ++index) {
      for (long rank = 0; rank < std::ssize(runs[index].actions); ++rank) {
        for (const Action& action : runs[index].actions[rank]) count_direction(index, rank, action);
      }
    }
  }

  std::map<Key, Stream> streams_of(std::size_t index) const {
    const SteppedRun& run = runs_[index];
    std::map<Key, Stream> streams;
    for (long rank = 0; rank < std::ssize(run.actions); ++rank) {
      for (const Action& action : run.actions[rank]) {
        const std::optional<Key> key = key_of(index, rank, action);
        if (!key) continue;
        Stream& stream = streams[*key];
        stream.actions.resize(run.actions.size());
        stream.actions[rank].push_back(&action);
        stream.visits = std::max(stream.visits, run.sites.at(action.site).visits);
        ++stream.count;
        stream.bytes += action.bytes;
      }
    }
    for (auto& [key, stream] : streams) {
      for (long rank = 0; rank < std::ssize(run.actions); ++rank)
        stream.in_a_pass.push_back(
            in_a_pass(key.second, arrangement_.grids[index], rank, stream.actions[rank]));
    }
    return streams;
  }

 private:
  static long in_a_pass(const Pattern& pattern, const Grid& grid, long rank,
                        const std::vector<const Action*>& actions) {
    if (std::holds_alternative<CollectiveForm>(pattern)) {
      std::set<std::int32_t> peers;
      for (const Action* action : actions) peers.insert(action->peer);
      return std::ssize(peers);
    }
    const auto* shift = std::get_if<Shift>(&pattern);
    return std::ranges::count_if(neighbour_offsets(), [&](const Triple& offset) {
      return (shift != nullptr ? offset == shift->offset : axes_of(offset) == along_of(pattern)) &&
             grid.rank_at(grid.place_of(rank), offset).has_value();
    });
  }

  std::optional<Triple> neighbour_offset(std::size_t index, long rank, const Action& action) const {
    const auto form = arrangement_.senders.find(runs_[index].recording->sites[action.site].hash);
    if (!action.is_message() || form == arrangement_.senders.end() || form->second)
      return std::nullopt;
    return offset_between(arrangement_.grids[index], rank, action.peer);
  }

  void count_direction(std::size_t index, long rank, const Action& action) {
    const std::optional<Triple> offset = neighbour_offset(index, rank, action);
    const auto is_unclear = [&](int axis) { return is_two_round(arrangement_.grids[index], axis); };
    if (offset && !has_axis(Shift{*offset}, is_unclear))
      ++directions_[{runs_[index].sites.at(action.site).cadence, axes_of(*offset)}][*offset];
  }

  std::optional<Key> key_of(std::size_t index, long rank, const Action& action) const {
    const SteppedRun& run = runs_[index];
    const Grid& grid = arrangement_.grids[index];
    const Cadence cadence = run.sites.at(action.site).cadence;
    if (!action.is_message()) {
      const auto form =
          form_of(action.operation, run.recording->communicators[action.communicator], grid);
      return form ? std::optional(Key{cadence, *form}) : std::nullopt;
    }
    const std::optional<Triple> offset = neighbour_offset(index, rank, action);
    if (!offset) {
      const auto form = arrangement_.senders.find(run.recording->sites[action.site].hash);
      if (form == arrangement_.senders.end() || !form->second) return std::nullopt;
      return Key{cadence, *form->second};
    }
    const auto directions = directions_.find({cadence, axes_of(*offset)});
    if (directions != directions_.end() && !is_symmetric(directions->second)) {
      for (const auto& [direction, count] : directions->second) {
        if (grid.rank_at(grid.place_of(rank), direction) == action.peer)
          return Key{cadence, Shift{direction}};
      }
      return std::nullopt;
    }
    return Key{cadence, HaloPart{axes_of(*offset)}};
  }

  static bool is_symmetric(const std::map<Triple, double>& counts) {
    const auto [fewest, most] =
        std::ranges::minmax_element(counts, {}, [](const auto& each) { return each.second; });
    const int moving_axes = std::popcount(static_cast<unsigned>(axes_of(counts.begin()->first)));
    return std::ssize(counts) == 1 << moving_axes && fewest->second > 0.8 * most->second;
  }

  std::span<const SteppedRun> runs_;
  const Arrangement& arrangement_;
  /// The number of messages in each direction, where the grid makes the direction unambiguous.
  std::map<std::pair<Cadence, int>, std::map<Triple, double>> directions_;
};

class SlotFinder {
 public:
  SlotFinder(std::span<const SteppedRun> runs, const Arrangement& arrangement,
             std::span<const Sample> places, Findings& findings)
      : runs_(runs), arrangement_(arrangement), places_(places), findings_(findings) {
    const Sorter sorter(runs, arrangement);
    for (std::size_t index = 0; index < runs.size(); ++index)
      streams_.push_back(sorter.streams_of(index));
  }

  std::vector<Slot> slots() {
    for (const auto& [key, stream] : streams_.front()) add_slots(key);
    for (std::size_t index = 1; index < runs_.size(); ++index) {
      for (const auto& [key, stream] : streams_[index]) {
        if (!has_its_like(0, key)) complain(index, key, "is not in the largest recording");
      }
    }
    join_exchanges();
    return in_order();
  }

 private:
  double share_of(std::size_t index, const Key& key, double Stream::* amount) const {
    double all = 0;
    for (const auto& [other, stream] : streams_[index]) all += stream.*amount;
    return all > 0 ? streams_[index].at(key).*amount / all : 0;
  }

  const Action& first_of(const Stream& stream) const {
    return *std::ranges::max_element(stream.actions, {}, &std::vector<const Action*>::size)
                ->front();
  }

  SiteSet sites_of(std::size_t index, const Stream& stream) const {
    SiteSet sites;
    for (const auto& own : stream.actions) {
      for (const Action* action : own)
        sites.insert(runs_[index].recording->sites[action->site].hash);
    }
    return sites;
  }

  /// Gives up a pattern of messages that is more than a minor part of the step, and otherwise
  /// may warn.
  void complain(std::size_t index, const Key& key, const std::string& fault) {
    const Recording& recording = *runs_[index].recording;
    const double share =
        std::max(share_of(index, key, &Stream::count), share_of(index, key, &Stream::bytes));
    const std::string message =
        fmt::format("{}, which is {:.3g}% of the traffic in {}, {}",
                    recording.site_name(first_of(streams_[index].at(key)).site),
                    std::ceil(100 * share), recording.name, fault);
    if (share >= minor_share && !is_library_call(key.second))
      findings_.misfits.merge(sites_of(index, streams_[index].at(key)));
    if (share >= minor_share / 2 &&
        complained_.insert(recording.site_name(first_of(streams_[index].at(key)).site)).second)
      findings_.caveats.push_back(message);
  }

  /// The pattern's passes per step in which it occurs, for each run. A program may merge messages
  /// where both neighbours are the same rank, so such runs are used only if there are no others.
  std::vector<Sample> passes_of(const Key& key) const {
    std::array<std::vector<Sample>, 3> by_trust;
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      for (const auto& [other, stream] : streams_[index]) {
        const bool is_clear = std::holds_alternative<CollectiveForm>(other.second) ||
                              !has_axis(other.second, [&](int axis) {
                                return is_two_round(arrangement_.grids[index], axis);
                              });
        const auto is_face = [](const Key& each) {
          return std::holds_alternative<HaloPart>(each.second) &&
                 std::has_single_bit(static_cast<unsigned>(along_of(each.second)));
        };
        const bool is_sibling =
            is_clear && other.first == key.first && is_face(key) && is_face(other);
        if (other != key && !is_sibling) continue;
        by_trust.at(other != key ? 1
                    : is_clear   ? 0
                                 : 2)
            .emplace_back(places_[index])
            .value = stream.passes();
      }
    }
    return *std::ranges::find_if(by_trust, [](const auto& samples) { return !samples.empty(); });
  }

  void add_slots(const Key& key) {
    const std::vector<Sample> passes = passes_of(key);
    const auto [fewest, most] = std::ranges::minmax(passes, {}, &Sample::value);
    const long usual = std::max(std::lround(passes.front().value), 1L);
    const bool varies = most.value > (1 + minor_share) * fewest.value;
    const double iterations = runs_.front().loop.iterations.value_or(0);
    const bool is_iterated = iterations > 0 && 2 * passes.front().value >= iterations;
    std::string formula =
        is_iterated ? fmt::format("{} * {}", number_text(passes.front().value / iterations),
                                  iterations_name)
        : varies && passes.size() > 1 ? fit_count(passes, arrangement_.axes)
                                      : "";
    if (varies && formula.empty()) {
      if (is_library_call(key.second)) formula = fit_law(passes, 1, Quantity::growth).text(0);
      complain(0, key,
               fmt::format(
                   "is passed between {:.3g} and {:.3g} times a step, by no rule in ranks or sizes",
                   fewest.value, most.value));
    }
    bool are_separate = usual <= most_separate_passes && !is_iterated;
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      const auto stream = streams_[index].find(key);
      if (stream != streams_[index].end()) {
        are_separate &= stream->second.has_exactly(usual);
      } else if (could_be_seen(index, key) && !has_its_like(index, key)) {
        complain(0, key, "is not in " + runs_[index].recording->name);
      }
    }
    const std::size_t first = slots_.size();
    slots_.resize(first + (are_separate ? usual : 1), {key.first, key.second,
                                                       are_separate      ? "1"
                                                       : formula.empty() ? std::to_string(usual)
                                                                         : formula});
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      const auto stream = streams_[index].find(key);
      if (stream == streams_[index].end()) continue;
      const double repeats = are_separate      ? 1
                             : formula.empty() ? static_cast<double>(usual)
                                               : stream->second.passes();
      measure(index, stream->second, first, repeats);
    }
  }

  /// A collective of all ranks is like one along an axis, since small grids may lack the other
  /// axes.
  bool has_its_like(std::size_t index, const Key& key) const {
    return std::ranges::any_of(streams_[index], [&](const auto& stream) {
      const auto& [cadence, pattern] = stream.first;
      return stream.first == key ||
             (is_library_call(pattern) && is_library_call(key.second) && cadence == key.first &&
              std::get<CollectiveForm>(pattern).kind == std::get<CollectiveForm>(key.second).kind);
    });
  }

  bool could_be_seen(std::size_t index, const Key& key) const {
    const Triple& sides = arrangement_.grids[index].sides;
    // If only one axis has several ranks, a collective along it looks like one of all ranks.
    const bool is_of_all = std::holds_alternative<CollectiveForm>(key.second) &&
                           std::ranges::count(sides, 1) == 2 && along_of(key.second) != 0;
    return !has_axis(key.second, [&](int axis) { return sides.at(axis) == 1; }) && !is_of_all &&
           runs_[index].steps >= 2 * key.first.every;
  }

  /// The messages or calls, over all ranks, that a description makes of one pass.
  double described_count(std::size_t index, const Pattern& pattern, const Stream& stream) const {
    const Grid& grid = arrangement_.grids[index];
    const auto* form = std::get_if<CollectiveForm>(&pattern);
    if (form != nullptr && form->is_hand_made && form->kind == CollectiveKind::alltoall)
      return static_cast<double>(grid.ranks() *
                                 ((form->axis ? grid.sides.at(*form->axis) : grid.ranks()) - 1));
    return static_cast<double>(
        std::accumulate(stream.in_a_pass.begin(), stream.in_a_pass.end(), 0L));
  }

  void measure(std::size_t index, const Stream& stream, std::size_t first, double repeats) {
    const std::size_t count = slots_.size() - first;
    std::vector<double> bytes(count);
    std::vector<double> waits(count);
    const SiteSet sites = sites_of(index, stream);
    const auto rank_steps = static_cast<double>(runs_[index].steps * std::ssize(stream.actions));
    for (std::size_t rank = 0; rank < stream.actions.size(); ++rank) {
      const std::size_t in_a_pass = std::max(stream.in_a_pass[rank], 1L);
      for (std::size_t position = 0; const Action* action : stream.actions[rank]) {
        const bool opens_pass = position % in_a_pass == 0;
        const std::size_t pass = position++ / in_a_pass % count;
        bytes[pass] += action->bytes;
        if (index > 0) continue;
        Slot& slot = slots_[first + pass];
        slot_of_[action] = first + pass;
        if (!opens_pass || !action->follows_wait) continuing_.insert(action);
        slot.site = runs_[index].recording->sites[action->site];
        slot.before_seconds += action->before_seconds / rank_steps;
        slot.hidden_seconds += action->hidden_seconds / rank_steps;
        slot.outlasts &= action->outlasts;
        if (opens_pass) slot.follows_wait = (waits[pass] += action->follows_wait ? 1 : -1) > 0;
      }
    }
    for (std::size_t pass = 0; pass < count; ++pass) {
      Slot& slot = slots_[first + pass];
      Sample& sample = slot.bytes.emplace_back(places_[index]);
      sample.along = along_of(slot.pattern);
      sample.value =
          bytes[pass] / stream.visits / repeats / described_count(index, slot.pattern, stream);
      slot.all_sites.insert(sites.begin(), sites.end());
      if (index == 0 && stream.bytes > 0)
        slot.byte_share =
            share_of(0, {slot.cadence, slot.pattern}, &Stream::bytes) * bytes[pass] / stream.bytes;
    }
  }

  void join_exchanges() {
    for (std::size_t index = 0; index < slots_.size(); ++index) slots_[index].exchange = index;
    for (const Actions& actions : runs_.front().actions) {
      const Slot* last = nullptr;
      for (const Action& action : actions) {
        const auto index = slot_of_.find(&action);
        const Slot* slot = index == slot_of_.end() ? nullptr : &slots_[index->second];
        if (slot != nullptr && !std::holds_alternative<HaloPart>(slot->pattern)) slot = nullptr;
        const Slot* before = std::exchange(last, slot);
        if (slot == nullptr || before == nullptr || slot->exchange == before->exchange ||
            !continuing_.contains(&action))
          continue;
        for (const std::size_t joined = slot->exchange; Slot & other : slots_) {
          if (other.exchange == joined) other.exchange = before->exchange;
        }
      }
    }
  }

  /// Places each slot after the one that it first follows, starting with the busiest rank.
  std::vector<Slot> in_order() const {
    std::vector<const Actions*> ranks;
    for (const Actions& actions : runs_.front().actions) ranks.push_back(&actions);
    std::ranges::stable_sort(ranks, std::greater(), &Actions::size);
    std::vector<std::size_t> order;
    for (const Actions* actions : ranks) {
      std::size_t place = 0;
      for (const Action& action : *actions) {
        const auto slot = slot_of_.find(&action);
        if (slot == slot_of_.end()) continue;
        const auto known = std::ranges::find(order, slot->second);
        const bool is_new = known == order.end();
        if (is_new) order.insert(order.begin() + static_cast<long>(place), slot->second);
        place = 1 + (is_new ? place : known - order.begin());
      }
    }
    std::vector<Slot> ordered;
    for (const std::size_t index : order) ordered.push_back(slots_[index]);
    return ordered;
  }

  std::span<const SteppedRun> runs_;
  const Arrangement& arrangement_;
  std::span<const Sample> places_;
  Findings& findings_;
  /// The calls that have a caveat.
  std::set<std::string> complained_;
  /// One for each run.
  std::vector<std::map<Key, Stream>> streams_;
  std::vector<Slot> slots_;
  /// The slot of each action of the largest run.
  std::unordered_map<const Action*, std::size_t> slot_of_;
  /// Those of its actions that cannot be the start of an exchange.
  std::unordered_set<const Action*> continuing_;
};

}  // namespace

std::vector<Slot> find_slots(std::span<const SteppedRun> runs, const Arrangement& arrangement,
                             std::span<const Sample> places, Findings& findings) {
  return SlotFinder(runs, arrangement, places, findings).slots();
}

double iterations_ratio(std::span<const SteppedRun> runs, std::size_t index) {
  const double first = runs.front().loop.iterations.value_or(1);
  return runs[index].loop.iterations.value_or(first) / first;
}

std::string iterations_factor(std::span<const SteppedRun> runs) {
  const std::optional<double> iterations = runs.front().loop.iterations;
  return iterations ? fmt::format(" * {} / {}", iterations_name, number_text(*iterations)) : "";
}

StepTraffic traffic_a_step(const SteppedRun& run) {
  StepTraffic traffic;
  const auto add = [&](double count, double bytes) {
    traffic.messages += count / static_cast<double>(run.steps);
    traffic.bytes += count * bytes / static_cast<double>(run.steps);
  };
  // Collective calls, counted by operation, members and bytes.
  std::map<std::tuple<Operation, long, long>, double> calls;
  for (std::size_t rank = 0; rank < run.actions.size(); ++rank) {
    for (const Action& action : run.source->actions[rank]) {
      if (!run.is_in_steps(static_cast<long>(rank), action)) continue;
      const long members = std::ssize(run.recording->communicators[action.communicator]);
      if (action.is_message()) {
        add(1, action.bytes);
      } else {
        calls[{action.operation, members, std::lround(action.bytes)}] +=
            1 / static_cast<double>(members);
      }
    }
  }
  for (const auto& [call, count] : calls) {
    const auto [operation, members, bytes] = call;
    for_each_message(
        form_of_all(operation), members, bytes, run.recording->library,
        [&, times = count](long, long, long own) { add(times, static_cast<double>(own)); });
  }
  return traffic;
}

}  // namespace orrery::calibrate::infer
