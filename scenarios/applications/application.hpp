#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "scenarios/forms/kernel.hpp"
#include "scenarios/forms/phases.hpp"
#include "scenarios/forms/program.hpp"

namespace orrery::scenarios {

/// The sizes by which a run is like another, so that it may share that one's residual.
struct Sizes {
  long first = 0;
  long second = 0;
  /// Of a step. Without a width, this sets runs on one or two workers a little apart.
  long tasks = 4;
  double imbalance = 0;
};

/// The least memory that a run needs.
struct Footprint {
  /// Of its busiest worker.
  double worker_bytes = 0;
  /// What a rank's cores share, and each of its GPUs has a copy of.
  double rank_bytes = 0;
};

struct OneWayMessage {
  long bytes = 0;
};

/// The one thing that each step of a run does, if it does only one. A fit finds from such runs the
/// sizes at which costs change their form.
using Isolated = std::variant<std::monostate, OneWayMessage, Work>;

/// All the phases and groups of one name, whose time a run table may have.
struct PhaseName {
  std::string name;
  /// The phases that have it, and those together with the ones inside groups that have it.
  std::vector<int> own{};
  std::vector<int> all{};
};

/// A workload: all that the rest of Orrery knows about one. See docs/architecture.md.
class Application {
 public:
  struct Traits {
    /// In the `workload` column.
    std::string_view name;
    std::vector<const Argument*> arguments{};
    long default_steps = 1;
    /// It times one cost of the machine, under MPI alone.
    bool probe = false;
    /// A probe of one blocking call, which scales as a whole run does.
    bool is_collective = false;
    bool sends_messages = true;
    /// Under MPI it takes `cpu_share`.
    bool shares_with_cpu = false;
    /// The default first.
    std::array<Variant, 2> mpi_variants{Variant::point_to_point, Variant::bulk_synchronous};
    /// Only a described application has any: the name of each phase that is no group.
    std::vector<std::string> phases{};
    std::vector<PhaseName> phase_names{};
  };

  explicit Application(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Application() = default;

  const Traits& traits() const { return traits_; }

  /// The first is the one that takes most of the time.
  virtual std::vector<Kernel> kernels(const Run& /*run*/) const { return {}; }

  /// For StarPU and MPP. Every built-in application but a probe has one.
  virtual std::unique_ptr<TaskFlow> task_flow(const Instance& instance) const;

  /// For MPI. By default it is the flow, with each owner computing its own tasks.
  virtual std::unique_ptr<Program> program(const Instance& instance) const;

  /// Of a described application, which its program follows from. The run must outlive them.
  virtual std::unique_ptr<Phases> phases(const Run& /*run*/) const { return nullptr; }

  /// Fills the defaults that depend on other columns, and refuses what makes no sense.
  virtual void complete(Run& /*run*/) const {}

  /// Speedups compare it over the time. In units of the main kernel, it also bounds a measurement's
  /// timeout.
  virtual double work(const Run& run) const { return static_cast<double>(run.steps); }

  /// The busiest worker's part of that, if it were shared out as well as it can be.
  virtual double busiest_share(const Run& run, long workers) const {
    return work(run) / static_cast<double>(workers);
  }

  /// Nothing if it is unknown.
  virtual std::optional<Footprint> footprint(const Run& /*run*/) const { return std::nullopt; }

  /// Where a library may choose an algorithm that sends less than the modelled one: the bytes that
  /// all nodes but one must send, or receive, in a step.
  virtual std::optional<double> least_node_bytes(const Run& /*run*/) const { return std::nullopt; }

  /// By default from the arguments' roles.
  virtual Sizes sizes(const Run& run) const;

  virtual Isolated isolated(const Run& /*run*/) const { return {}; }

  /// Other ways to run it, under the same variant, that commonly pay.
  virtual std::vector<Run> alternatives(const Run& /*run*/) const { return {}; }

 private:
  Traits traits_;
};

std::span<const Application* const> all_applications();

/// For one that is not built in. It must come before any run is read, and outlive all runs.
void add_application(const Application* application);

/// Counts the changes to all_applications(), for tables that are derived from it.
long applications_version();

/// Replaces the described applications among them, which the caller keeps alive. `implied` is what
/// runs mean that name no workload, or null. No other thread may be reading runs.
void set_described_applications(const std::vector<const Application*>& described,
                                const Application* implied);
const Application* implied_application();

/// Whatever its case and separators. Throws InputError with a suggestion.
const Application* application_named(std::string_view typed);

/// Of all applications, one for each name. Described ones have sizes of their own under one name.
std::vector<const Argument*> all_arguments();

}  // namespace orrery::scenarios
