#include "model/schedule/timeline.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/schedule/critical_path.hpp"

namespace orrery::model {

Timeline timeline_of(const Schedule& schedule, const Execution& execution) {
  constexpr int most_lanes = 64;
  constexpr std::size_t most_spans = 200'000;
  constexpr std::array kinds{"",
                             "rank",
                             "worker",
                             "network from node",
                             "insertion",
                             "communication",
                             "head",
                             "proxy",
                             "CPU workers of rank",
                             "GPU stream"};
  Timeline timeline;
  for (Op op = 0; op < schedule.size() && timeline.spans.size() < most_spans; ++op) {
    const Lane lane = schedule[execution.performed(op)].lane;
    const Timing& timing = execution.timings[op];
    if (lane.kind == Lane::none || lane.index >= most_lanes ||
        timing.end_seconds <= timing.start_seconds)
      continue;
    CriticalPath parts;
    for (const Term& term : schedule.terms_of(execution.performed(op)))
      parts.add(Term{no_parameter, term.part, term.seconds});
    const auto largest = std::ranges::max_element(parts.part_seconds) - parts.part_seconds.begin();
    const std::string_view name = lane.kind == Lane::network ? "message" : part_names[largest];
    timeline.spans.push_back({fmt::format("{} {}", kinds[lane.kind], lane.index), std::string(name),
                              timing.start_seconds, timing.end_seconds});
  }
  return timeline;
}

}  // namespace orrery::model
