#pragma once

#include "real/launch.hpp"
#include "real/workloads/taskgraph/stamp.hpp"
#include "scenarios/applications/taskgraph/flow.hpp"

namespace orrery::real {

/// A task checks its inputs, runs its kernel and writes its output, which is none of the inputs.
struct GraphTask : scenarios::GraphScalars {
  explicit GraphTask(const Launch& launch)
      : GraphScalars(launch.call.unpack<GraphScalars>()),
        step(launch.call.step),
        inputs(launch.operands.subspan(1, launch.operands.size() - (scratch_bytes > 0 ? 2 : 1))),
        output(launch.operands.front().data),
        scratch(scratch_bytes > 0 ? launch.operands.back().data : nullptr) {}

  Stamp own_stamp() const { return {step, graph * stamp_points + point}; }
  Stamp stamp_in(const Operand& input) const {
    return {step - 1, graph * stamp_points + point_of(input.handle)};
  }

  long step;
  std::span<const Operand> inputs;
  std::byte* output;
  std::byte* scratch;
};

}  // namespace orrery::real
