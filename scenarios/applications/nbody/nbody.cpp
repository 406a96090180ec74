#include "scenarios/applications/nbody/nbody.hpp"

#include "scenarios/applications/application.hpp"
#include "scenarios/applications/nbody/forms.hpp"
#include "support/require.hpp"

namespace orrery::scenarios {
namespace {

using namespace arguments;

class Nbody final : public Application {
 public:
  Nbody()
      : Application({.name = "nbody",
                     .arguments = {&bodies, &precision, &forces, &reduction},
                     .shares_with_cpu = true,
                     .mpi_variants = {Variant::allgather, Variant::ring}}) {}

  std::vector<Kernel> kernels(const Run& run) const override { return body_kernels(run); }

  std::unique_ptr<TaskFlow> task_flow(const Instance& instance) const override {
    return body_flow(instance);
  }

  std::unique_ptr<Program> program(const Instance& instance) const override {
    return body_program(instance);
  }

  Isolated isolated(const Run& run) const override {
    if (run.runtime != Runtime::mpi || run.cpu_share > 0) return {};
    return force_work(run[bodies], run[bodies]);
  }

  void complete(Run& run) const override {
    if (!is_symmetric(run)) return;
    require(
        run.runtime == Runtime::mpi && (run.ranks() == 1 || run.variant == Variant::ring),
        "symmetric forces return their reactions round a ring; use runtime mpi and variant ring");
    require(run.cpu_share == 0, "cpu_share does not go with symmetric forces; use one_sided");
  }

  double work(const Run& run) const override {
    return static_cast<double>(run.steps) * std::pow(static_cast<double>(run[bodies]), 2);
  }

  std::optional<Footprint> footprint(const Run& run) const override {
    const double all_bytes =
        static_cast<double>(run[bodies]) * static_cast<double>(body_bytes(run));
    const auto ranks = static_cast<double>(run.ranks());
    // Velocities and accelerations are distributed. In a ring, a rank stores the positions of its
    // own block and two visiting ones; in every other variant it stores all.
    return Footprint{2 * all_bytes / (ranks * static_cast<double>(run.workers_per_rank())),
                     all_bytes * (run.variant == Variant::ring ? std::min(3 / ranks, 1.0) : 1)};
  }

  std::vector<Run> alternatives(const Run& run) const override {
    std::vector<Run> runs;
    if (run.runtime != Runtime::mpi) return runs;
    if (run.on_gpu()) runs.emplace_back(run).transfer = Transfer::pipelined;
    if (run.variant == Variant::ring && run.api != Api::openmp) {
      runs.emplace_back(run).set(forces, Forces::symmetric);
    }
    return runs;
  }
};

}  // namespace

const Application* applications::nbody() {
  static const Nbody one;
  return &one;
}

}  // namespace orrery::scenarios
