#pragma once

#include "model/schedule/execute.hpp"

namespace orrery::model {

enum class Sharing : std::uint8_t {
  /// SimGrid, unless it would be slow.
  automatic,
  simgrid,
  fair
};

/// Times a schedule. An automatic `sharing` is replaced by what was used, since two schedules that
/// are subtracted must be timed the same way.
Execution execute(const Schedule& schedule, Network& network, Sharing& sharing);

}  // namespace orrery::model
