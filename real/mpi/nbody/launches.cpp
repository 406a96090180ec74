#include "real/mpi/nbody/launches.hpp"

#include "scenarios/applications/nbody/forms.hpp"

namespace orrery::real::mpi {
namespace {

using namespace scenarios;

Operand bodies_at(const std::byte* data, long count, Precision precision) {
  if (data == nullptr || count == 0) return {};
  return {const_cast<std::byte*>(data), count * body_bytes(precision)};
}

void launch_call(Device& device, int function, const BodyScalars& scalars, const Work& work,
                 std::initializer_list<Operand> operands) {
  Launch launch{{.function = function}, operands};
  launch.call.pack(scalars);
  launch.call.add(work);
  device.launch({&launch, 1});
}

}  // namespace

void launch(Device& device, const ForceLaunch& forces) {
  const auto& [precision, targets, target_count, sources, source_count, accelerations, accumulate,
               sides, reactions] = forces;
  launch_call(
      device, BodyFunction::forces, {precision, target_count, source_count, 0, sides, accumulate},
      force_work(target_count, source_count, reactions != nullptr),
      {bodies_at(targets, target_count, precision), bodies_at(sources, source_count, precision),
       bodies_at(accelerations, target_count, precision),
       bodies_at(reactions, source_count, precision)});
}

void launch(Device& device, const IntegrateLaunch& integration) {
  const auto& [precision, positions, moved, velocities, accelerations, count] = integration;
  launch_call(
      device, BodyFunction::integrate, {precision, count}, integration_work(count, false),
      {bodies_at(positions, count, precision), bodies_at(moved, count, precision),
       bodies_at(velocities, count, precision), bodies_at(accelerations, count, precision)});
}

void launch(Device& device, const AddLaunch& addition) {
  const auto& [precision, accelerations, reactions, count] = addition;
  launch_call(device, BodyFunction::add_reactions, {precision, count},
              integration_work(count, false),
              {bodies_at(accelerations, count, precision), bodies_at(reactions, count, precision)});
}

}  // namespace orrery::real::mpi
