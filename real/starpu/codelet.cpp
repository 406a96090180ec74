#include "real/starpu/codelet.hpp"

#include <vector>

#include "real/starpu/session.hpp"

namespace orrery::real::starpu {
namespace {

TaskArguments unpacked(void* packed) {
  TaskArguments arguments;
  starpu_codelet_unpack_args(packed, &arguments);
  return arguments;
}

}  // namespace

void describe_data(const Data& data, Operand& description) {
  starpu_data_set_user_data(data.handle(), &description);
}

void run_task(void** buffers, void* packed) {
  const TaskArguments arguments = unpacked(packed);
  const starpu_task* task = starpu_task_get_current();
  const auto operand = [&](long index) {
    Operand described = *static_cast<const Operand*>(
        starpu_data_get_user_data(STARPU_TASK_GET_HANDLE(task, index)));
    if (described.bytes > 0) described.data = address_of(buffers[index]);
    return described;
  };
  arguments.session->on_worker([&](Device& device) {
    thread_local std::vector<Operand> operands;
    operands.clear();
    for (long index = 0; index < arguments.accesses; ++index) operands.push_back(operand(index));
    if (arguments.parts == 1) operands.push_back(operand(arguments.accesses));
    if (arguments.parts > 1) {
      std::byte* next = operands.emplace_back(operand(arguments.accesses + arguments.parts)).data;
      for (long index = 0; index < arguments.parts; ++index) {
        const Operand part = operand(arguments.accesses + index);
        device.copy(next, part.data, part.bytes, scenarios::Direction::between_devices,
                    Queue::compute);
        next += part.bytes;
      }
    }
    const Launch launch{arguments.call, operands};
    device.launch({&launch, 1});
  });
}

std::uint32_t footprint_of_task(starpu_task* task) { return unpacked(task->cl_arg).footprint; }

}  // namespace orrery::real::starpu
