#include "scenarios/forms/task_flow.hpp"

#include <algorithm>
#include <utility>

namespace orrery::scenarios {

const TaskFlow::Share& TaskFlow::share_of(long step, long wanted_owner) const {
  const auto share = [&](long index) -> Share& {
    if (index >= std::ssize(shares_)) shares_.resize(index + 1);
    return shares_[index];
  };
  if (std::exchange(walked_step_, step) == step) return share(wanted_owner);
  shares_.clear();
  Task task;
  for (long index = 0, count = size(step); index < count; ++index) {
    describe(step, index, task);
    const long runner = owner(task.output());
    share(runner).tasks.push_back(index);
    for (const Access& access : task.accesses) {
      const long holder = access.is_input() ? owner(access.handle) : runner;
      if (holder != runner) share(holder).exports.push_back({access.handle, runner});
    }
  }
  for (auto& [tasks, list] : shares_) {
    std::ranges::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
  return share(wanted_owner);
}

void TaskFlow::tasks_of(long step, long owner, std::vector<long>& indices) const {
  indices = share_of(step, owner).tasks;
}

void TaskFlow::exports(long step, long owner, std::vector<Export>& list) const {
  list = share_of(step, owner).exports;
}

}  // namespace orrery::scenarios
