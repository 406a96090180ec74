#include "model/lockstep/lockstep.hpp"

#include <algorithm>
#include <set>

#include "model/lockstep/communication.hpp"

namespace orrery::model::lockstep {
namespace {

using namespace scenarios;

/// An exchange passes a delay on by one rank along each axis.
constexpr long rivals_an_axis = 3;

/// An activity's time for the mean rank.
struct Price {
  CriticalPath path;
  /// For computing: each rank's time minus the mean. Empty if all ranks are alike.
  std::vector<float> lead_seconds{};
  /// How many ranks' delays a rank waits for in this communication; 1 for computing.
  double rivals = 1;
  /// For an exchange: how late one message may be while the others keep the link busy.
  double slack_seconds = 0;
};

/// How far the slowest rank lags behind the mean, from the computing since ranks last synchronised.
struct Skew {
  CriticalPath jitter;
  CriticalPath spread;
  CriticalPath uneven_work;
  std::vector<float> lead_seconds;

  CriticalPath take_imbalance() {
    CriticalPath late;
    if (lead_seconds.empty()) return late;
    late.add(uneven_work, std::max(std::ranges::max(lead_seconds), 0.0F) / uneven_work.seconds);
    late.amounts = {};
    uneven_work = {};
    lead_seconds.clear();
    return late;
  }
};

class Walk {
 public:
  Walk(Job& job, Communication& communication, const Grid& grid, Times& times, bool with_spans)
      : job_(job),
        communication_(communication),
        grid_(grid),
        times_(times),
        with_spans_(with_spans) {}

  /// A step's end overlaps the next step, so it is walked twice and only the second pass counts.
  void add(const PhasedStep& step, double count, bool follows_another) {
    prices_.clear();
    for (const Activity& activity : step.activities) {
      prices_.push_back(
          std::visit([&](const auto& what) { return price_of(what, step); }, activity.what));
    }
    find_rivals(step);
    skew_ = {};
    unsettled_ = {};
    background_ = {};
    if (follows_another) pass(step, 0);
    pass(step, count);
    if (!follows_another) finish(count);
  }

 private:
  Cost cost_on(long rank, const Computing& computing, const PhasedStep& step) const {
    const long node = job_.placement.node_of_rank(rank);
    Call call;
    call.add(step.work_of(computing, rank, devices_));
    if (call.work().front().units == 0 || call.work().front().items == 0) return {};
    const Processor processor = processor_of(run_, job_.placement, node);
    const KernelCosts& kernels = job_.costs.on(processor);
    // Ranks that share a device take turns on it.
    return job_.placement.nodes()[node].sharers *
           (kernels.launch(processor) + kernels.of(call, processor));
  }

  Price price_of(const Computing& computing, const PhasedStep& step) const {
    const bool are_alike = job_.placement.nodes_are_alike() && !computing.units.varies() &&
                           !computing.launches.varies() && !step.memory_bytes.varies();
    const long ranks = are_alike ? 1 : grid_.ranks();
    Price price;
    for (long rank = 0; rank < ranks; ++rank) {
      const Cost cost = cost_on(rank, computing, step);
      const double weight = static_cast<double>(grid_.ranks()) / static_cast<double>(ranks);
      price.path.add(cost, 1 / static_cast<double>(ranks));
      price.path.amounts.tasks += cost.seconds() > 0 ? weight * static_cast<double>(devices_) : 0;
      price.path.amounts.kernel_seconds +=
          weight * static_cast<double>(devices_) * cost.seconds_of(Part::kernel) /
          job_.placement.nodes()[job_.placement.node_of_rank(rank)].sharers;
      if (!are_alike) price.lead_seconds.push_back(static_cast<float>(cost.seconds()));
    }
    if (price.path.seconds == 0) price.lead_seconds.clear();
    for (float& seconds : price.lead_seconds) seconds -= static_cast<float>(price.path.seconds);
    return price;
  }

  Price price_of(const Exchanging& exchanging, const PhasedStep& /*step*/) const {
    Price price{communication_.of(exchanging)};
    if (price.path.amounts.messages == 0) return price;
    double together = 1;
    for (const std::vector<Neighbour>& stage : exchanging.stages)
      together =
          std::max(together, run_.mode == Mode::blocking ? 1 : static_cast<double>(stage.size()));
    price.slack_seconds = price.path.part_seconds[static_cast<std::size_t>(Part::bandwidth)] *
                          (1 - 1 / together) / static_cast<double>(exchanging.stages.size());
    for (int axis = 0; axis < max_axes; ++axis) {
      const auto crosses = [&](const std::vector<Neighbour>& stage) {
        return std::ranges::any_of(stage,
                                   [&](const Neighbour& each) { return each.offset[axis] != 0; });
      };
      if (std::ranges::any_of(exchanging.stages, crosses))
        price.rivals *= static_cast<double>(std::min(grid_.sides[axis], rivals_an_axis));
    }
    return price;
  }

  Price price_of(const Collecting& collecting, const PhasedStep& /*step*/) const {
    return {.path = communication_.of(collecting),
            .rivals = static_cast<double>(collecting.members(grid_))};
  }

  /// Collectives along several axes together synchronise all the ranks of the plane that they span.
  void find_rivals(const PhasedStep& step) {
    std::set<int> axes;
    for (const Activity& activity : step.activities) {
      const auto* collecting = std::get_if<Collecting>(&activity.what);
      for (int axis = 0; collecting != nullptr && axis < max_axes; ++axis) {
        if (collecting->axis.value_or(axis) == axis) axes.insert(axis);
      }
    }
    double joined = 1;
    for (const int axis : axes) joined *= static_cast<double>(grid_.sides[axis]);
    most_rivals_ = 1;
    for (std::size_t index = 0; index < prices_.size(); ++index) {
      double& rivals = prices_[index].rivals;
      if (rivals > 1 && std::holds_alternative<Collecting>(step.activities[index].what))
        rivals = joined;
      most_rivals_ = std::max(most_rivals_, rivals);
    }
  }

  void pass(const PhasedStep& step, double count) {
    for (const auto& [index, awaited_phase] : step.turns) {
      const Activity& activity = step.activities[index];
      const Price& price = prices_[index];
      CriticalPath taken = price.path;
      times_.total.add(CriticalPath{.load_seconds = price.path.parameter_seconds}, count);
      if (std::holds_alternative<Computing>(activity.what)) {
        compute(price, taken);
      } else if (price.rivals > 1) {
        taken.add(waiting_for(price.rivals, price.slack_seconds), 1);
      }
      if (activity.overlaps && run_.mode != Mode::blocking) {
        times_.total.add(CriticalPath{.amounts = std::exchange(taken.amounts, {})}, count);
        background_.add(taken, 1);
        background_phase_ = activity.phase;
      } else {
        charge(activity.phase, taken, count);
        hide_background(taken);
      }
      if (awaited_phase) charge(*awaited_phase, std::exchange(background_, {}), count);
    }
    // Without messages nobody waits, and the run ends with its slowest rank.
    if (most_rivals_ == 1) times_.total.add(waiting_for(1), count);
  }

  void compute(const Price& price, CriticalPath& taken) {
    const double seconds = price.path.seconds;
    const Cost jitter = job_.noise.mean_jitter(seconds);
    const Cost spread = job_.noise.mean_spread(seconds);
    skew_.jitter.add(jitter, has_noise_);
    skew_.spread.add(spread, has_noise_);
    taken.add(jitter + spread, has_noise_);
    if (price.lead_seconds.empty()) return;
    skew_.uneven_work.add(price.path, 1);
    skew_.lead_seconds.resize(price.lead_seconds.size());
    std::ranges::transform(skew_.lead_seconds, price.lead_seconds, skew_.lead_seconds.begin(),
                           std::plus());
  }

  /// How long the mean rank waits for the slowest of `rivals` ranks. The phases that synchronise
  /// the most ranks also absorb the remaining jitter, and the wait for the slowest node and the
  /// most loaded rank, which are the same in each step.
  CriticalPath waiting_for(double rivals, double slack_seconds = 0) {
    const auto worst = [&](double ranks) {
      return job_.noise.worst_jitter(ranks * static_cast<double>(devices_)) - has_noise_;
    };
    const double late_seconds = worst(rivals) * skew_.jitter.seconds;
    const double draw =
        late_seconds > 0 ? worst(rivals) * late_seconds / (late_seconds + slack_seconds) : 0;
    CriticalPath waiting;
    waiting.add(skew_.jitter, draw);
    unsettled_.add(std::exchange(skew_.jitter, {}),
                   rivals < most_rivals_ ? worst(most_rivals_) - draw : 0);
    if (rivals < most_rivals_) return waiting;
    waiting.add(std::exchange(unsettled_, {}), 1);
    waiting.add(std::exchange(skew_.spread, {}),
                job_.noise.worst_spread(static_cast<double>(run_.nodes)) - has_noise_);
    return waiting.add(skew_.take_imbalance(), 1);
  }

  /// Overlapped communication progresses while the rank is busy with something else.
  void hide_background(CriticalPath taken) {
    taken.amounts = {};
    if (background_.seconds > taken.seconds) {
      background_.add(taken, -1);
    } else {
      background_ = {};
    }
  }

  void finish(double count) {
    charge(background_phase_, background_, count);
    times_.total.add(waiting_for(most_rivals_), count);
  }

  void charge(int phase, const CriticalPath& taken, double count) {
    if (count == 0) return;
    times_.total.add(taken, count);
    times_.phases[phase].add(taken, count);
    constexpr std::size_t most_spans = 10'000;
    if (!with_spans_ || taken.seconds == 0 || times_.spans.size() == most_spans) return;
    const double start_seconds = times_.spans.empty() ? 0 : times_.spans.back().end_seconds;
    times_.spans.push_back({"mean rank", run_.workload->traits().phases[phase], start_seconds,
                            start_seconds + taken.seconds});
  }

  Job& job_;
  Communication& communication_;
  const Grid& grid_;
  Times& times_;
  bool with_spans_;
  const Run& run_ = job_.run;
  long devices_ = devices_of_a_rank(run_);
  /// 1 with a seed, and 0 without.
  double has_noise_ = job_.noise.worst_jitter(1);

  // One for each activity of the step that is being added.
  std::vector<Price> prices_;
  double most_rivals_ = 1;
  Skew skew_;
  CriticalPath unsettled_;
  /// The overlapped communication that is still unfinished.
  CriticalPath background_;
  int background_phase_ = 0;
};

}  // namespace

Processor processor_of(const Run& run, const Placement& placement, long node) {
  Processor processor = placement.processor(node);
  if (!run.on_gpu()) processor.threads *= run.workers_per_rank();
  return processor;
}

Times time_phases(Job& job, CostModel& model, Network& network, std::optional<long> seed,
                  const Phases& phases, bool with_spans) {
  Times times{{}, std::vector<CriticalPath>(job.run.workload->traits().phases.size()), {}};
  Communication communication(job, model, network, seed, phases.grid());
  Walk walk(job, communication, phases.grid(), times, with_spans);
  std::vector<StepClass> classes = phases.step_classes();
  std::ranges::sort(classes, {}, &StepClass::step);
  for (const auto& [step, count] : classes) walk.add(phases.step(step), count, job.run.steps > 1);
  return times;
}

}  // namespace orrery::model::lockstep
