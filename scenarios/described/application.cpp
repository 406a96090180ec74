#include "scenarios/described/application.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "scenarios/applications/collectives.hpp"
#include "scenarios/described/step_classes.hpp"
#include "scenarios/described/timed.hpp"
#include "support/require.hpp"
#include "support/wording.hpp"

namespace orrery::scenarios {
namespace {

/// Simulating takes time and memory for each rank.
constexpr long max_ranks = 1L << 22;

void list_phases(const std::vector<Description::Phase>& phases, std::vector<std::string> around,
                 Application::Traits& traits) {
  const auto named = [&](const std::string& name) -> PhaseName& {
    const auto found = std::ranges::find(traits.phase_names, name, &PhaseName::name);
    return found != traits.phase_names.end() ? *found : traits.phase_names.emplace_back(name);
  };
  around.emplace_back();
  for (const Description::Phase& phase : phases) {
    around.back() = named(phase.name).name;
    if (const auto* group = std::get_if<Description::Group>(&phase.kind)) {
      list_phases(group->phases, around, traits);
      continue;
    }
    traits.phases.push_back(phase.name);
    named(phase.name).own.push_back(phase.index);
    for (const std::string& name : std::set(around.begin(), around.end()))
      named(name).all.push_back(phase.index);
  }
}

void sort_names(const std::vector<Description::Phase>& phases, std::set<std::string>& computing,
                std::set<std::string>& others) {
  for (const Description::Phase& phase : phases) {
    (std::holds_alternative<Description::Computing>(phase.kind) ? computing : others)
        .insert(phase.name);
    if (const auto* group = std::get_if<Description::Group>(&phase.kind))
      sort_names(group->phases, computing, others);
  }
}

/// Owns the data that the traits point to. It is a base class so that it is constructed first.
struct Parts {
  explicit Parts(std::unique_ptr<Description> read) : description(std::move(read)) {
    for (const Description::Size& size : description->sizes) {
      size_arguments.push_back(
          {.name = size.name,
           .type = size.is_whole ? Argument::Type::count : Argument::Type::real,
           .default_value = size.default_value,
           .highest = max_size,
           .role = Role::size,
           .grows = true});
    }
  }

  Application::Traits make_traits() const {
    Application::Traits traits{.name = description->name,
                               .default_steps = description->steps.value_or(1),
                               .kind = description->kind,
                               .is_described = true,
                               .caveats = description->caveats,
                               .checked = description->checked,
                               .stages_by_hand = description->stages_by_hand};
    for (const Argument& argument : size_arguments) traits.arguments.push_back(&argument);
    traits.arguments.push_back(&arguments::library);
    traits.arguments.push_back(&arguments::timed);
    list_phases(description->phases, {}, traits);
    return traits;
  }

  std::unique_ptr<Description> description;
  std::vector<Argument> size_arguments;
};

class FileApplication final : Parts, public DescribedApplication {
 public:
  explicit FileApplication(std::unique_ptr<Description> read)
      : Parts(std::move(read)), DescribedApplication(make_traits()) {}

  const std::string& text() const override { return description->text; }
  const std::string& file_name() const override { return description->file_name; }

  std::vector<Kernel> kernels(const Run& run) const override { return summary_of(run)->kernels; }

  std::unique_ptr<Phases> phases(const Run& run) const override {
    return std::make_unique<RunPhases>(*this, run);
  }

  void lay_out(Run& run, const std::function<bool(std::string_view)>& is_given,
               NodeSize /*node*/) const override {
    if (description->library && !is_given("library"))
      run.set(arguments::library, *description->library);
    if (description->device && !is_given("device")) run.device = *description->device;
    if (!run.on_gpu()) return;
    if (description->transfer && !is_given("transfer")) run.transfer = *description->transfer;
    if (description->device && !is_given("workers_per_node"))
      run.workers_per_node = run.ranks_per_node;
  }

  void complete(Run& run) const override {
    require(!description->stages_by_hand || run.transfer == Transfer::staged,
            "{} stages its messages by hand, so transfer does not apply; leave it empty",
            file_name());
    if (run.grid[0] > 0) check_grid(run);
    require(run.ranks() <= max_ranks || run.is_timings_alone(),
            "{} ranks are past the limit of {}; use fewer", run.ranks(), max_ranks);
    require(run[arguments::timed] == Timed::all || !has_mixed_name(),
            "timed is computing, and {} gives a phase with work the name of another kind of phase; "
            "rename one",
            file_name());
    summary_of(run);
  }

  double work(const Run& run) const override {
    const auto summary = summary_of(run);
    if (description->work) return summary->stated_work * static_cast<double>(run.steps);
    // Rounded, so that equal problems on different grids compare equal.
    return static_cast<float>(useful_flops(run).value_or(all_flops(run)));
  }

  std::optional<Footprint> footprint(const Run& run) const override {
    if (!description->memory) return std::nullopt;
    return Footprint{phases(run)->step(0).memory_bytes.largest() /
                     static_cast<double>(run.workers_per_rank())};
  }

  // The effects on a run depend on each rank's share of the work, not on the whole problem.
  Sizes sizes(const Run& run) const override {
    if (run.is_timings_alone()) return Application::sizes(run);
    const double share =
        static_cast<float>(all_flops(run)) / static_cast<double>(run.ranks() * run.steps);
    return {.first = std::lround(std::min(share, 1e18))};
  }

 private:
  /// What is worked out once for a run.
  struct Summary {
    Grid grid;
    std::vector<Kernel> kernels{};
    std::set<long> everys{};
    std::vector<StepClass> classes{};
    ValueClasses by_value{};
    /// A rank's mean flops over all steps, with a byte counted as a flop. Only the largest kernel
    /// counts: lesser ones often work on surfaces.
    double rank_flops = 0;
    double stated_work = 0;
  };

  enum class Scope : std::uint8_t { everything, computing };

  class RunPhases final : public Phases {
   public:
    RunPhases(const FileApplication& application, const Run& run)
        : application_(application), run_(run), summary_(application.summary_of(run)) {}

    const Grid& grid() const override { return summary_->grid; }
    std::vector<StepClass> step_classes() const override { return summary_->classes; }

    PhasedStep step(long step) const override {
      const std::lock_guard lock(application_.mutex_);
      return Expansion(*application_.description, run_, grid()).step(step);
    }

    std::optional<long> representative_of(long number) const override {
      if (varies_by_step()) return summary_->by_value.representative_of(number, step(number));
      return class_by_every(number, summary_->everys, run_.steps);
    }

    long period() const override {
      return varies_by_step() ? 0 : period_of(summary_->everys, run_.steps);
    }

    std::vector<long> signature(long step) const override {
      if (varies_by_step()) return {step};
      std::vector<long> dividing;
      for (const long every : summary_->everys) {
        if (step % every == 0) dividing.push_back(every);
      }
      return dividing;
    }

   private:
    bool varies_by_step() const { return application_.description->varies_by_step; }

    const FileApplication& application_;
    const Run& run_;
    std::shared_ptr<const Summary> summary_;
  };

  bool has_mixed_name() const {
    std::set<std::string> computing;
    std::set<std::string> others;
    sort_names(description->phases, computing, others);
    return std::ranges::find_first_of(computing, others) != computing.end();
  }

  void check_grid(Run& run) const {
    const std::string typed = sides_text(run.grid);
    for (int axis = 0; axis < max_axes; ++axis) {
      long& side = run.grid.at(axis);
      require(axis < description->axes ? side > 0 : side <= 1,
              "grid {} does not fit: {} has axes = {}; give the ranks along each", typed,
              file_name(), description->axes);
      if (axis >= description->axes) side = 0;
    }
    const long nodes = (run.ranks() - 1) / run.ranks_per_node + 1;
    require(nodes == run.nodes,
            "grid {} does not fit: its {} ranks take {} with ranks_per_node={}, and nodes "
            "is {}; correct one of them, or leave grid empty",
            typed, run.ranks(), counted(nodes, "node"), run.ranks_per_node, run.nodes);
  }

  double all_flops(const Run& run) const {
    const double rank_flops = summary_of(run)->rank_flops;
    return static_cast<double>(run.ranks()) *
           (rank_flops > 0 ? rank_flops : static_cast<double>(run.steps));
  }

  /// The flops of the same problem on as few ranks as can hold it, where none are repeated. Empty
  /// if the formulas have no value there. See "Useful work" in docs/reference/application-files.md.
  std::optional<double> useful_flops(const Run& run) const {
    constexpr long many = 64;
    // How a rank's work changes from one rank to `many`: below the first, they divide one problem.
    // Above the second, it grows with the whole problem, as in an N-body. Between, each has its
    // own.
    constexpr double shrinks_below = 0.75;
    constexpr double grows_above = 8;
    const auto rank_flops = [&](long nodes, long ranks_per_node) {
      Run other = run;
      other.grid = {};
      other.nodes = nodes;
      other.ranks_per_node = ranks_per_node;
      return summary_of(other, Scope::computing)->rank_flops;
    };
    try {
      const double alone = rank_flops(1, 1);
      if (alone == 0) return std::nullopt;
      const double by_nodes = rank_flops(many, 1) / alone;
      const double by_ranks = rank_flops(1, many) / alone;
      if (std::max(by_nodes, by_ranks) > grows_above) return std::nullopt;
      const auto nodes = static_cast<double>(run.nodes);
      return alone * (by_nodes < shrinks_below ? 1 : nodes) *
             (by_ranks < shrinks_below ? 1 : static_cast<double>(run.ranks()) / nodes);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  /// Evaluates every formula in the scope, and so refuses a bad value.
  Summary summarise(const Run& run, Scope scope) const {
    Summary summary{{balanced_sides(run.ranks(), description->axes), description->periodic}};
    if (description->longest_last)
      std::ranges::reverse(std::span(summary.grid.sides).first(description->axes));
    for (int axis = 0; run.grid[0] > 0 && axis < max_axes; ++axis)
      summary.grid.sides.at(axis) = std::max(run.grid.at(axis), 1L);
    Expansion expansion(*description, run, summary.grid);
    if (scope == Scope::computing) expansion.keep_to_computing();
    expansion.step(0);
    if (description->work) summary.stated_work = expansion.stated_work();
    summary.kernels = expansion.kernels();
    summary.everys = expansion.everys();
    if (description->varies_by_step) summary.by_value = ValueClasses(expansion, run.steps);
    summary.classes = description->varies_by_step ? summary.by_value.all()
                                                  : classes_by_every(summary.everys, run.steps);
    std::vector<double> flops(summary.kernels.size());
    for (const auto& [number, count] : summary.classes) {
      const PhasedStep step = expansion.step(number);
      for (const PhasedStep::Turn& turn : step.turns) {
        const auto* computing = std::get_if<Computing>(&step.activities[turn.activity].what);
        if (computing == nullptr) continue;
        const Kernel& kernel = summary.kernels[computing->kernel];
        flops[computing->kernel] +=
            count * computing->units.mean() * (kernel.flops_a_unit.cpu + kernel.bytes_a_unit);
      }
    }
    if (!flops.empty()) summary.rank_flops = std::ranges::max(flops);
    return summary;
  }

  std::shared_ptr<const Summary> summary_of(const Run& run, Scope scope = Scope::everything) const {
    constexpr std::size_t most_kept = 20'000;
    std::vector<double> key{static_cast<double>(scope)};
    for (const long count :
         {run.nodes, run.ranks_per_node, run.steps, run.grid[0], run.grid[1], run.grid[2]})
      key.push_back(static_cast<double>(count));
    for (const Argument& size : size_arguments) key.push_back(run.arguments.number(size));
    const std::lock_guard lock(mutex_);
    if (summaries_.size() > most_kept) summaries_.clear();
    std::shared_ptr<const Summary>& known = summaries_[key];
    if (!known) known = std::make_shared<const Summary>(summarise(run, scope));
    return known;
  }

  /// Guards the description's variables and the summaries: a fit simulates on several threads.
  mutable std::mutex mutex_;
  mutable std::map<std::vector<double>, std::shared_ptr<const Summary>> summaries_;
};

}  // namespace

Described parse_application(std::string_view text, const std::string& file_name) {
  return std::make_shared<const FileApplication>(parse_description(text, file_name));
}

}  // namespace orrery::scenarios
