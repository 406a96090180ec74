#include "real/workloads/taskgraph/stamp.hpp"

#include <fmt/format.h>

namespace orrery::real {

std::string wrong_input_message(Stamp reader, Stamp wanted, Stamp found) {
  const auto name = [](Stamp task) {
    return fmt::format("graph {}, step {}, point {}", task.graph_and_point / stamp_points,
                       task.step, task.graph_and_point % stamp_points);
  };
  return fmt::format("wrong answer: the task at {} expected the output of {}, and read that of {}",
                     name(reader), name(wanted), name(found));
}

}  // namespace orrery::real
