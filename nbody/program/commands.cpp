#include "nbody/program/commands.hpp"

#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "nbody/gpu/kernels.hpp"
#include "nbody/program/simulation.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/outputs.hpp"
#include "support/progress.hpp"

namespace orrery::nbody {
namespace {

void require_gpu() {
  if (can_simulate_on_gpu()) return;
  throw InputError(
      "no GPU can be used: run on a node that has one, with a build made with "
      "-DORRERY_GPU=hip or -DORRERY_GPU=nvidia");
}

std::string file_for_step(std::string pattern, long step) {
  constexpr std::string_view mark = "{step}";
  const std::size_t found = pattern.find(mark);
  if (found != std::string::npos) pattern.replace(found, mark.size(), fmt::format("{:06}", step));
  return pattern;
}

const FileKind snapshot_kind{"a snapshot"};

double finite_energy(const Simulation& simulation, long step) {
  const double energy = simulation.energy();
  if (std::isfinite(energy)) return energy;
  throw InputError(
      fmt::format("the energy has overflowed by step {}: choose a smaller time step, "
                  "or units in which masses and distances are nearer 1",
                  step));
}

void print_row(const Snapshot& now, double energy, const std::string& pairs_per_second) {
  const double initial = now.initial_energy.value();
  const std::string drift =
      initial == 0 ? "" : fmt::format("{:.3e}", (energy - initial) / std::abs(initial));
  fmt::print("{},{:.9g},{:.12g},{},{}\n", now.step, now.time, energy, drift, pairs_per_second);
  checked(std::fflush(stdout), "write the report");
}

}  // namespace

void write_new_snapshot(const InitialConditions& conditions, const Settings& settings,
                        const std::string& out, bool force) {
  Snapshot snapshot{.single_precision = true};
  for (const auto& [key, text] : settings) apply_setting(snapshot, key, text);
  snapshot.bodies = initial_bodies<double>(conditions);
  Outputs({}, force).write({{out, snapshot_kind, snapshot_text(snapshot)}});
}

void run_from_snapshot(const RunRequest& request) {
  if (request.device == "gpu") require_gpu();
  Snapshot now = read_snapshot(request.snapshot);
  const double saved_softening = now.softening;
  for (const auto& [key, text] : request.settings) apply_setting(now, key, text);
  // Softening is part of the potential, so the old initial energy is no longer the conserved one.
  if (now.softening != saved_softening) now.initial_energy.reset();
  const long last_step = now.step + request.steps;
  const auto claim = [&](long step) {
    Outputs({request.snapshot}, request.force)
        .claim(file_for_step(request.out, step), snapshot_kind);
  };
  // A long run should not fail only at its end.
  if (!request.out.empty()) claim(last_step);

  const std::unique_ptr<Simulation> simulation =
      make_simulation(now, {.on_gpu = request.device != "cpu" && can_simulate_on_gpu(),
                            .symmetric = request.forces == "symmetric",
                            .threads = request.threads});
  fmt::print(stderr, "{} bodies in {} precision on {}\n", now.bodies.size(),
             now.single_precision ? "single" : "double", simulation->device_name());
  const double first_energy = finite_energy(*simulation, now.step);
  const double initial_energy = now.initial_energy.value_or(first_energy);
  now.initial_energy = initial_energy;
  fmt::print("step,time,energy,drift,pairs_per_second\n");
  print_row(now, first_energy, "");

  Progress progress("steps", request.steps);
  const double pairs_in_step = std::pow(static_cast<double>(now.bodies.size()), 2);
  while (now.step < last_step) {
    const long steps =
        std::min(request.every > 0 ? request.every : request.steps, last_step - now.step);
    const auto start = std::chrono::steady_clock::now();
    for (long step = 0; step < steps; ++step) {
      simulation->step();
      progress.advance();
    }
    now = simulation->snapshot();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    now.initial_energy = initial_energy;
    const double energy = finite_energy(*simulation, now.step);
    if (file_for_step(request.out, now.step) != file_for_step(request.out, last_step))
      claim(now.step);
    if (!request.out.empty()) write_file(file_for_step(request.out, now.step), snapshot_text(now));
    print_row(now, energy,
              fmt::format("{:.3e}", pairs_in_step * static_cast<double>(steps) / seconds.count()));
  }
}

void print_tuned_shapes() {
  require_gpu();
#ifdef ORRERY_WITH_HIP
  fmt::print("{}\n", tune_gpu_shapes());
#endif
}

}  // namespace orrery::nbody
