#include "scenarios/applications/application.hpp"

#include <algorithm>
#include <stdexcept>

#include "scenarios/applications/list.hpp"
#include "scenarios/forms/owner_computes.hpp"
#include "scenarios/forms/phase_program.hpp"
#include "scenarios/names.hpp"
#include "support/error.hpp"

namespace orrery::scenarios {
namespace {

std::vector<const Application*>& registry() {
  static std::vector<const Application*> all = built_in_applications();
  return all;
}

long version = 0;
const Application* implied_one = nullptr;

bool is_described(const Application* application) { return application->traits().is_described; }

}  // namespace

std::unique_ptr<TaskFlow> Application::task_flow(const Instance& /*instance*/) const {
  throw std::logic_error(std::string(traits_.name) + " has no task flow");
}

std::unique_ptr<Program> Application::program(const Instance& instance) const {
  if (is_described(this)) return program_of(phases(instance.run), instance);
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

const Application* default_application() { return registry().front(); }

std::string_view name_of(const Application* application) { return application->traits().name; }

std::span<const Application* const> all_applications() { return registry(); }

void add_application(const Application* application) {
  registry().push_back(application);
  ++version;
}

long applications_version() { return version; }

void set_described_applications(const std::vector<const Application*>& described,
                                const Application* implied) {
  std::erase_if(registry(), is_described);
  registry().insert(registry().end(), described.begin(), described.end());
  implied_one = implied;
  ++version;
}

const Application* implied_application() { return implied_one; }

const Application* application_named(std::string_view typed) {
  std::vector<std::string_view> known;
  for (const Application* application : registry()) {
    if (name_of(application) == typed) return application;
    known.push_back(name_of(application));
  }
  try {
    return registry()[index_of_name("workload", typed, known)];
  } catch (const InputError& error) {
    throw InputError(std::string(error.what()) +
                     " (a program of your own needs --application FILE)");
  }
}

std::vector<const Argument*> all_arguments() {
  std::vector<const Argument*> all;
  for (const Application* application : registry()) {
    for (const Argument* argument : application->traits().arguments) {
      const auto same = std::ranges::find(all, argument->name, &Argument::name);
      if (same == all.end()) {
        all.push_back(argument);
      } else if (*same != argument && !is_described(application)) {
        throw std::logic_error("two arguments are named " + std::string(argument->name));
      }
    }
  }
  return all;
}

}  // namespace orrery::scenarios
