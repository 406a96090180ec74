#pragma once

#include <string>

// Tasks on every kind of device share this header, so it has nothing that a GPU compiler rejects.

namespace orrery::real {

/// A task's output is as many copies of this as fit.
struct Stamp {
  long step;
  long graph_and_point;
};

/// A stamp's graph_and_point is graph * stamp_points + point.
inline constexpr long stamp_points = 1L << 40;

/// The first wrong input that any task saw. It is in device memory, and starts as zeros.
struct TaskFault {
  int happened;
  Stamp reader;
  Stamp wanted;
  Stamp found;
  /// Takes the kernels' results, so that the compiler keeps their work.
  double sink;
};

/// The sample at which the memory kernel starts. It cycles through the samples from step to step.
constexpr long first_sample(long step, long iterations, long samples) {
  return step % samples * (iterations % samples) % samples;
}

/// The message of a WrongAnswer: the task `reader` found something else where it expected `wanted`.
std::string wrong_input_message(Stamp reader, Stamp wanted, Stamp found);

}  // namespace orrery::real
