#include <csignal>
#include <iostream>

#include <CLI/CLI.hpp>

#include "nbody/program/commands.hpp"
#include "nbody/program/snapshot.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace orrery::nbody {
namespace {

void add_settings(CLI::App& command, Settings& settings) {
  const auto add = [&](const char* flag, const char* key, const char* help) {
    command.add_option_function<std::string>(
        flag, [&settings, key](const std::string& text) { settings[key] = text; }, help);
  };
  add("--precision", "precision", "single (in a new snapshot) or double");
  add("--softening", "softening", "Length that softens close encounters; 0.05 in a new snapshot");
  add("--time-step", "time_step", "Length of a leapfrog step; 0.01 in a new snapshot");
}

CLI::IsMember one_of(const std::vector<std::string>& names) {
  return CLI::IsMember(names, [](std::string name) {
    std::ranges::replace(name, '-', '_');
    return CLI::ignore_case(name);
  });
}

int run_program(int count, char** arguments) {
  CLI::App app("Direct N-body simulation on the CPU or a GPU, in units where G is 1.",
               "orrery-nbody");
  app.require_subcommand(1);
  app.option_defaults()->always_capture_default();

  InitialConditions conditions;
  std::string distribution = "plummer";
  RunRequest request;
  request.threads = static_cast<long>(usable_cores());
  constexpr long most_steps = 1'000'000'000'000;

  CLI::App& make = *app.add_subcommand("new", "Write seeded initial conditions as a snapshot");
  make.add_option("--bodies", conditions.count, "How many bodies")
      ->required()
      ->check(CLI::Range(1L, most_snapshot_bodies));
  make.add_option("--distribution", distribution, "Their arrangement")
      ->transform(one_of({"plummer", "uniform"}));
  make.add_option("--seed", conditions.seed, "The same seed gives the same bodies");
  add_settings(make, request.settings);
  make.add_option("--out", request.out, "The snapshot to write")->required();
  make.callback([&] {
    conditions.distribution =
        distribution == "plummer" ? Distribution::plummer : Distribution::uniform;
    write_new_snapshot(conditions, request.settings, request.out, request.force);
  });

  CLI::App& run =
      *app.add_subcommand("run", "Go on from a snapshot, and report the energy's drift");
  run.add_option("snapshot", request.snapshot, "From `new`, an earlier run, or your own table")
      ->required();
  run.add_option("--steps", request.steps, "How many more steps")
      ->required()
      ->check(CLI::Range(1L, most_steps));
  run.add_option("--every", request.every,
                 "Steps between reports and snapshots; 0 for one at the end")
      ->check(CLI::Range(0L, most_steps));
  run.add_option("--out", request.out, "The snapshot to write; {step} in the name keeps each one");
  run.add_option("--device", request.device, "auto takes a GPU if there is one")
      ->transform(one_of({"auto", "cpu", "gpu"}));
  run.add_option("--forces", request.forces, "symmetric computes each pair once")
      ->transform(one_of({"one_sided", "symmetric"}));
  run.add_option("--threads", request.threads, "CPU threads")->check(CLI::Range(1L, 4096L));
  add_settings(run, request.settings);
  for (CLI::App* command : {&make, &run})
    command->add_flag("--force", request.force, "Replace a file that exists already");
  run.callback([&] { run_from_snapshot(request); });

  app.add_subcommand("tune", "Print this GPU's fastest launch shapes, for ORRERY_GPU_SHAPES")
      ->callback(print_tuned_shapes);

  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return 0;
}

}  // namespace
}  // namespace orrery::nbody

int main(int count, char** arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return orrery::nbody::run_program(count, arguments);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return dynamic_cast<const orrery::InputError*>(&error) ? 2 : 1;
  }
}
