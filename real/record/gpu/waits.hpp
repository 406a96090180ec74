#pragma once

#include "real/record/invocation.hpp"

// What the calls of CUDA and of HIP have in common. Each is for a call that has returned.

namespace orrery::recorder {

/// Both runtimes answer a query with this while the work goes on.
inline constexpr int not_ready = 600;

/// In place of the position of an argument, for a call that has none for its stream.
inline constexpr int default_stream = -2;

/// Whether a call of this thread for that operation is to be recorded. Watchdogs' polls are not.
inline bool is_wanted(Operation operation) {
  return operation < Operation::synchronize || takes_part;
}

/// Records anything but a launch. Either handle may be absent.
inline void add_ordering(Invocation& call, Operation operation, std::optional<Word> stream,
                         std::optional<Word> event) {
  if (call.result == not_ready) call.found_nothing();
  GpuLog& log = call.recorder.gpus;
  if (call.result != 0 || !log.has_streams()) return;
  call.add({.operation = operation, .tag = event ? log.event(*event) : none},
           recording::GpuCall{.stream = stream ? log.stream(*stream) : 0});
}

}  // namespace orrery::recorder
