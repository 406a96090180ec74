#include "scenarios/tasks/plan.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

namespace orrery::tasks {
namespace {

using scenarios::Access;
using scenarios::Handle;
using Accesses = std::vector<Access>;

constexpr Handle no_handle = -1;

class Planner {
 public:
  Planner(const Graph& graph, Dealing dealing, const scenarios::Layout& layout)
      : trace_(graph.trace),
        owners_(graph, dealing, layout.owners),
        workers_(layout.workers_an_owner),
        data_(trace_.data.size()),
        results_(trace_.entries.size(), no_handle),
        turns_(layout.owners) {
    for (const Index index : graph.order) {
      const Entry::Kind kind = trace_.entries[index].kind;
      if (kind == Entry::task || kind == Entry::host) add_work(index);
      if (kind == Entry::combine) add_combining(index);
      if (kind == Entry::send) add_send(index);
      if (kind == Entry::receive) add_receive(index);
    }
    for (Plan::Slot& slot : plan_.handles) slot.owner = std::max(slot.owner, 0);
  }

  Plan take() && { return std::move(plan_); }

 private:
  /// The last uses of a handle.
  struct Uses {
    /// The empty handle of the task that wrote it.
    Handle writer = no_handle;
    long write_step = -1;
    long read_step = -1;
    /// Another rank's tasks may yet read it, so it cannot be overwritten.
    bool was_sent = false;
  };

  struct State {
    Handle value = no_handle;
    /// The empty handles of the tasks that read that value, and of those that reduce into it.
    std::vector<Handle> readers;
    std::vector<Handle> reducers;
  };

  Handle new_handle(long bytes, Index owner, Index worker = 0) {
    plan_.handles.push_back({bytes, owner, worker});
    uses_.emplace_back();
    return std::ssize(uses_) - 1;
  }

  Index owner_of(Handle handle) const { return plan_.handles[handle].owner; }
  Index next_worker(Index owner) { return static_cast<Index>(turns_[owner]++ % workers_); }

  Handle value_of(Index datum) {
    if (Handle& value = data_[datum].value; value == no_handle) {
      const Index owner = owners_.of_datum(datum);
      value = new_handle(trace_.data[datum].bytes, owner, owner == absent ? 0 : next_worker(owner));
    }
    return data_[datum].value;
  }

  /// A task runs with the largest datum that it writes, or else with the largest that it reads.
  Plan::Slot place_of(const Entry& entry) {
    if (entry.kind == Entry::host) return {0, owners_.of_rank(entry.rank)};
    const Operand* anchor = nullptr;
    const auto weight = [&](const Operand& operand) {
      return std::pair(operand.writes(), trace_.data[operand.datum].bytes);
    };
    for (const Operand& operand : entry.operands) {
      if (operand.use != Operand::reduce &&
          (anchor == nullptr || weight(operand) > weight(*anchor)))
        anchor = &operand;
    }
    const Plan::Slot held =
        anchor == nullptr ? Plan::Slot() : plan_.handles[value_of(anchor->datum)];
    Index owner =
        anchor != nullptr && anchor->writes() ? owners_.of_datum(anchor->datum) : held.owner;
    if (owners_.are_as_recorded()) owner = entry.rank;
    if (owner == absent) owner = owners_.next(entry.rank);
    return {0, owner, owner == held.owner ? held.worker : next_worker(owner)};
  }

  /// Adds a task as it is, and returns its empty handle.
  Handle add_task(const Plan::Slot& place, const Accesses& accesses, Plan::Planned task = {}) {
    long step = 0;
    for (const Access& access : accesses) {
      const Uses& uses = uses_[access.handle];
      step = std::max({step, uses.write_step + 1, access.writes() ? uses.read_step + 1 : 0});
    }
    const Handle done = new_handle(0, place.owner, place.worker);
    task.first_access = plan_.accesses.size();
    plan_.accesses.push_back({done, Access::write});
    plan_.accesses.insert(plan_.accesses.end(), accesses.begin(), accesses.end());
    task.end_access = plan_.accesses.size();
    for (const Access& access : std::span(plan_.accesses).subspan(task.first_access)) {
      Uses& uses = uses_[access.handle];
      uses.read_step = std::max(uses.read_step, step);
      if (access.writes()) uses = {done, step};
    }
    if (step == std::ssize(plan_.steps)) plan_.steps.emplace_back();
    plan_.steps[step].push_back(task);
    return done;
  }

  std::map<Index, Accesses> by_owner(std::vector<Handle> awaited) const {
    std::erase(awaited, no_handle);
    std::ranges::sort(awaited);
    awaited.erase(std::unique(awaited.begin(), awaited.end()), awaited.end());
    std::map<Index, Accesses> groups;
    for (const Handle done : awaited) groups[owner_of(done)].push_back({done, Access::follow});
    return groups;
  }

  /// Another owner signals once for all of its tasks.
  void follow(std::vector<Handle> awaited, Index owner, Accesses& accesses) {
    for (const auto& [other, group] : by_owner(std::move(awaited))) {
      if (other == owner || group.size() == 1) {
        accesses.insert(accesses.end(), group.begin(), group.end());
      } else {
        accesses.push_back({add_task({0, other}, group), Access::follow});
      }
    }
  }

  /// The tasks that Entry::after stands for. Waiting for a recorded message needs its data.
  std::vector<Handle> awaited_by(const Entry& entry, Accesses& accesses) const {
    std::vector<Handle> awaited;
    for (const Index other : entry.after) {
      if (results_[other] == no_handle) continue;
      if (trace_.entries[other].kind == Entry::receive && owners_.are_as_recorded()) {
        read(results_[other], accesses);
      } else {
        awaited.push_back(uses_[results_[other]].writer);
      }
    }
    return awaited;
  }

  static void read(Handle value, Accesses& accesses) { accesses.push_back({value, Access::read}); }

  /// Gives the datum a new handle if its value is elsewhere, or must be kept.
  void overwrite(const Operand& operand, const Plan::Slot& place, Accesses& accesses,
                 std::vector<Handle>& awaited) {
    State& state = data_[operand.datum];
    const Plan::Slot held = plan_.handles[state.value];
    if (held.owner == place.owner && held.worker == place.worker && !uses_[state.value].was_sent) {
      accesses.push_back({state.value, operand.reads() ? Access::update : Access::write});
    } else {
      if (operand.reads()) read(state.value, accesses);
      state.readers.push_back(uses_[state.value].writer);
      std::ranges::copy_if(state.readers, std::back_inserter(awaited), [&](Handle done) {
        return done != no_handle && owner_of(done) == place.owner;
      });
      state.value = new_handle(trace_.data[operand.datum].bytes, place.owner, place.worker);
      accesses.push_back({state.value, Access::write});
    }
    state.readers.clear();
  }

  void add_work(Index index, Index repeats = 1, Accesses accesses = {}) {
    const Entry& entry = trace_.entries[index];
    const Plan::Slot place = place_of(entry);
    std::vector<Handle> awaited = awaited_by(entry, accesses);
    for (const Operand& operand : entry.operands) {
      if (operand.use == Operand::reduce) continue;
      const Handle value = value_of(operand.datum);
      if (operand.use == Operand::settle) {
        std::ranges::copy(std::exchange(data_[operand.datum].readers, {}),
                          std::back_inserter(awaited));
        awaited.push_back(uses_[value].writer);
        continue;
      }
      if (Plan::Slot& slot = plan_.handles[value]; slot.owner == absent)
        slot = {slot.bytes, place.owner, place.worker};
      operand.writes() ? overwrite(operand, place, accesses, awaited) : read(value, accesses);
    }
    follow(std::move(awaited), place.owner, accesses);
    // A message that is awaited may be an operand too, and is fetched once.
    std::set<Handle> seen;
    std::erase_if(accesses, [&](const Access& access) {
      return access.mode == Access::read && !seen.insert(access.handle).second;
    });
    results_[index] = add_task(place, accesses, {index, repeats});
    for (const Operand& operand : entry.operands) {
      if (operand.use == Operand::read) data_[operand.datum].readers.push_back(results_[index]);
      if (operand.use == Operand::reduce) data_[operand.datum].reducers.push_back(results_[index]);
    }
  }

  /// Each owner combines its workers' parts in a tree, and the datum's owner adds up the results.
  void add_combining(Index index) {
    const Index datum = trace_.entries[index].operands.front().datum;
    Accesses parts;
    for (auto& [owner, group] : by_owner(std::exchange(data_[datum].reducers, {}))) {
      const auto depth = std::bit_width(std::min<std::size_t>(group.size(), workers_) - 1);
      read(new_handle(trace_.data[datum].bytes, owner), parts);
      group.push_back({parts.back().handle, Access::write});
      add_task({0, owner}, group, {depth > 0 ? index : absent, static_cast<Index>(depth)});
    }
    add_work(index, static_cast<Index>(parts.size()), parts);
  }

  /// A runtime sends a value as soon as it is ready, and only once to each rank. A message that the
  /// program sent later or again therefore gets a handle of its own.
  void add_send(Index index) {
    const Entry& entry = trace_.entries[index];
    Handle value = value_of(entry.operands.front().datum);
    if (owners_.are_as_recorded() && entry.partner != absent) {
      Accesses accesses;
      follow(awaited_by(entry, accesses), entry.rank, accesses);
      const bool is_held_up = std::ranges::any_of(accesses, [&](const Access& access) {
        return uses_[access.handle].write_step > uses_[value].write_step;
      });
      const bool is_repeated = !sent_.emplace(value, trace_.entries[entry.partner].rank).second;
      if (is_held_up || is_repeated || owner_of(value) != entry.rank) {
        read(value, accesses);
        value = new_handle(plan_.handles[value].bytes, entry.rank);
        accesses.push_back({value, Access::write});
        add_task({0, entry.rank}, accesses);
      }
    }
    uses_[value].was_sent = true;
    results_[index] = value;
  }

  void add_receive(Index index) {
    const Entry& entry = trace_.entries[index];
    data_[entry.operands.front().datum].value = results_[index] = results_[entry.partner];
  }

  const Trace& trace_;
  Owners owners_;
  long workers_;
  Plan plan_;
  std::vector<Uses> uses_;
  std::vector<State> data_;
  /// For each entry: its task's empty handle, or the value that it transfers.
  std::vector<Handle> results_;
  /// The values that were sent, each with its receiver.
  std::set<std::pair<Handle, Index>> sent_;
  std::vector<long> turns_;
};

}  // namespace

Plan plan_of(const Graph& graph, Dealing dealing, const scenarios::Layout& layout) {
  return Planner(graph, dealing, layout).take();
}

}  // namespace orrery::tasks
