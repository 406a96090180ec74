#pragma once

#include "real/device.hpp"
#include "real/starpu/library.hpp"

namespace orrery::real::starpu {

class Session;

/// The arguments that the single codelet gets with each task. The task's buffers are its accesses,
/// then the parts that it gathers, then scratch space to concatenate those in if there are several.
struct TaskArguments {
  Session* session = nullptr;
  Call call;
  long accesses = 0;
  long parts = 0;
  std::uint32_t footprint = 0;
};

/// Tells the codelet the size and the handle of its operand. `description` must outlive the data.
void describe_data(const Data& data, Operand& description);

void run_task(void** buffers, void* packed);
std::uint32_t footprint_of_task(starpu_task* task);

}  // namespace orrery::real::starpu
