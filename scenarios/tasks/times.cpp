#include "scenarios/tasks/times.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace orrery::tasks {
namespace {

/// A Cost holds only so many terms, and one may have a term of every group.
constexpr std::size_t most_named_codelets = 16;

/// So long that a scheduler with a choice never takes that device.
constexpr double never_seconds = 1e6;

/// The times of some tasks, on cores and then on GPUs.
struct Sample {
  std::array<double, 2> seconds{};
  std::array<double, 2> count{};

  void add(const Entry& entry) {
    seconds.at(entry.ran_on_gpu) += entry.seconds;
    ++count.at(entry.ran_on_gpu);
  }
  double mean_seconds(bool on_gpu) const { return seconds.at(on_gpu) / count.at(on_gpu); }
};

}  // namespace

Times::Times(const Graph& graph) : entries(graph.trace.entries.size()) {
  const Trace& trace = graph.trace;
  const auto likeness = [&](const Entry& entry) {
    long bytes = 0;
    for (const Operand& operand : entry.operands) bytes += trace.data[operand.datum].bytes;
    return std::pair(entry.codelet, bytes);
  };
  std::vector<Sample> codelets(trace.codelets.size());
  std::map<std::pair<Index, long>, Sample> alike;
  for (const Entry& entry : trace.entries) {
    if (entry.codelet == absent) continue;
    codelets[entry.codelet].add(entry);
    alike[likeness(entry)].add(entry);
    has_gpu_tasks |= entry.ran_on_gpu;
  }
  std::vector<std::size_t> longest(codelets.size());
  std::iota(longest.begin(), longest.end(), 0);
  std::ranges::stable_sort(longest, std::greater(), [&](std::size_t codelet) {
    return codelets[codelet].seconds[0] + codelets[codelet].seconds[1];
  });
  longest.resize(std::min(longest.size(), most_named_codelets));
  for (const std::size_t codelet : longest) groups.push_back({trace.codelets[codelet]});
  groups.insert(groups.end(), {{"(other codelets)"}, {"(reductions)"}, {"(the program's code)"}});
  for (const Index index : graph.order) {
    const Entry& entry = trace.entries[index];
    if (entry.codelet == absent && entry.seconds == 0) continue;
    const long group = entry.codelet != absent
                           ? std::ranges::find(longest, entry.codelet) - longest.begin()
                           : std::ssize(longest) + (entry.kind == Entry::combine ? 1 : 2);
    ++groups[group].calls;
    entries[index] = {static_cast<std::uint8_t>(group), {entry.seconds, entry.seconds}};
    if (entry.codelet == absent) continue;
    const bool other = !entry.ran_on_gpu;
    double& seconds = other ? entries[index].seconds.gpu : entries[index].seconds.cpu;
    const Sample& all = codelets[entry.codelet];
    if (const Sample& same = alike.at(likeness(entry)); same.count.at(other) > 0) {
      seconds = same.mean_seconds(other);
    } else if (all.count.at(other) > 0) {
      if (entry.seconds > 0) seconds *= all.mean_seconds(other) / all.mean_seconds(!other);
    } else if (entry.ran_on_gpu) {
      seconds = never_seconds;
      gpu_only = trace.codelets[entry.codelet];
    }
  }
}

}  // namespace orrery::tasks
