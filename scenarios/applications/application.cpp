#include "scenarios/applications/application.hpp"

#include <stdexcept>

#include "scenarios/forms/owner_computes.hpp"
#include "scenarios/forms/phase_program.hpp"

namespace orrery::scenarios {

std::unique_ptr<TaskFlow> Application::task_flow(const Instance& /*instance*/) const {
  throw std::logic_error(std::string(traits_.name) + " has no task flow");
}

std::unique_ptr<Program> Application::program(const Instance& instance) const {
  if (traits_.is_described) return program_of(phases(instance.run), instance);
  return owner_computes(task_flow(instance), instance.run);
}

Sizes Application::sizes(const Run& run) const {
  Sizes sizes;
  for (const Argument* argument : traits_.arguments) {
    const auto value = static_cast<long>(run.arguments.number(*argument));
    if (argument->role == Role::size) sizes.first += value;
    if (argument->role == Role::second_size) sizes.second += value;
    if (argument->role == Role::width) sizes.tasks = value;
  }
  return sizes;
}

std::string_view name_of(const Application* application) { return application->traits().name; }

}  // namespace orrery::scenarios
