#pragma once

#include <array>
#include <functional>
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

/// The sizes by which runs are compared, so that a run can borrow a similar one's residual.
struct Sizes {
  long first = 0;
  long second = 0;
  /// The tasks in a step. For an application without a width, the default sets runs on one or two
  /// workers slightly apart from the rest.
  long tasks = 4;
  double imbalance = 0;
};

/// The least memory that a run needs.
struct Footprint {
  /// The memory of the busiest worker.
  double worker_bytes = 0;
  /// Data that a rank's cores share, and that each of its GPUs has a copy of.
  double rank_bytes = 0;
};

struct OneWayMessage {
  long bytes = 0;
};

/// The single operation in each step of a run, if there is only one. From such runs, a fit finds
/// the sizes at which a cost changes regime.
using Isolated = std::variant<std::monostate, OneWayMessage, Work>;

/// All the phases and groups that share a name. A run table may have a column for their time.
struct PhaseName {
  std::string name;
  /// Indices of the phases with this name. `all` adds the phases inside groups with this name.
  std::vector<int> own{};
  std::vector<int> all{};
};

/// How far off an application file was on the most ranks that it was checked on.
struct Checked {
  double ranks = 1;
  /// The factor between the two times, less 1.
  double error = 0;
};

struct NodeSize {
  long cores = 1;
  long gpus = 0;
};

/// A workload: all that the rest of Orrery knows about one. See docs/how-it-works/architecture.md.
class Application {
 public:
  struct Traits {
    /// The name in the `workload` column.
    std::string_view name;
    std::vector<const Argument*> arguments{};
    long default_steps = 1;
    /// Whether it is a microbenchmark of one cost of the machine, which runs only under MPI.
    bool probe = false;
    /// Whether it is a probe of one blocking collective, which scales like a whole run.
    bool is_collective = false;
    bool sends_messages = true;
    /// Whether it accepts `cpu_share` under MPI.
    bool shares_with_cpu = false;
    /// The default comes first.
    std::array<Variant, 2> mpi_variants{Variant::point_to_point, Variant::bulk_synchronous};
    Kind kind = Kind::other;
    /// Whether it comes from an application file.
    bool is_described = false;
    /// The name of each phase in that file that is not a group.
    std::vector<std::string> phases{};
    std::vector<PhaseName> phase_names{};
    /// What its file says of itself.
    std::vector<std::string> caveats{};
    std::optional<Checked> checked{};
    /// Whether it gives MPI the host's memory even on GPUs, and counts the copies as computing.
    bool stages_by_hand = false;
    /// Whether it is a RecordedApplication.
    bool is_recorded = false;
    /// Whether it is a GraphApplication.
    bool is_recorded_graph = false;
  };

  explicit Application(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Application() = default;

  const Traits& traits() const { return traits_; }

  /// The first kernel is the one that takes most of the time.
  virtual std::vector<Kernel> kernels(const Run& /*run*/) const { return {}; }

  /// The form for StarPU and MPP. Every built-in application except the probes has one.
  virtual std::unique_ptr<TaskFlow> task_flow(const Instance& instance) const;

  /// The form for MPI. By default it is derived from the task flow by the owner-computes rule.
  virtual std::unique_ptr<Program> program(const Instance& instance) const;

  /// A described application's phases, from which its program derives. The run must outlive them.
  virtual std::unique_ptr<Phases> phases(const Run& /*run*/) const { return nullptr; }

  /// Sets the columns that a question leaves out and that depend on its platform.
  virtual void lay_out(Run& /*run*/, const std::function<bool(std::string_view)>& /*is_given*/,
                       NodeSize /*node*/) const {}

  /// Fills the defaults that depend on other columns, and refuses what makes no sense.
  virtual void complete(Run& /*run*/) const {}

  /// The run's useful work, without what more ranks repeat; speed-ups compare work per second. For
  /// a built-in workload it is in units of the main kernel, and also bounds a measurement's
  /// timeout.
  virtual double work(const Run& run) const { return static_cast<double>(run.steps); }

  /// The busiest worker's part of work(), under the best possible load balance.
  virtual double busiest_share(const Run& run, long workers) const {
    return work(run) / static_cast<double>(workers);
  }

  /// Returns nullopt if it is unknown.
  virtual std::optional<Footprint> footprint(const Run& /*run*/) const { return std::nullopt; }

  /// A lower bound on the bytes that each node but one must send, or receive, in a step. It is
  /// given where a library may choose an algorithm that sends less than the modelled one.
  virtual std::optional<double> least_node_bytes(const Run& /*run*/) const { return std::nullopt; }

  /// By default the sizes follow from the arguments' roles.
  virtual Sizes sizes(const Run& run) const;

  virtual Isolated isolated(const Run& /*run*/) const { return {}; }

  /// Other settings for the run, under the same variant, that are often faster.
  virtual std::vector<Run> alternatives(const Run& /*run*/) const { return {}; }

 private:
  Traits traits_;
};

// These speak of the catalogue that the calling thread uses. See catalogue.hpp.

std::span<const Application* const> all_applications();

/// Adds a workload that is compiled into the program. Call it before any run is read.
void add_application(const Application* application);

/// The workload of runs that name none, or null.
const Application* implied_application();

/// Looks a name up, ignoring case and separators. Throws InputError with a suggestion.
const Application* application_named(std::string_view typed);

/// The arguments of all applications, one for each name. Described applications may each have their
/// own size under the same name.
std::vector<const Argument*> all_arguments();

}  // namespace orrery::scenarios
