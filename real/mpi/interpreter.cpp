#include "real/mpi/interpreter.hpp"

#include "real/mpi/results.hpp"
#include "real/mpi/step_plan.hpp"
#include "real/passes.hpp"
#include "scenarios/applications/application.hpp"

namespace orrery::real::mpi {
namespace {

using namespace scenarios;

class Interpreter {
 public:
  Interpreter(const Request& request, const Devices& devices, Timing& timing)
      : run_(request.run),
        devices_(devices),
        timing_(timing),
        program_(run_.workload->program(instance_of(request))),
        warm_up_program_(run_.workload->program(instance_of(request, Purpose::warm_up))),
        contents_(contents_of(instance_of(request))) {
    plan_ahead();
  }

  void measure() {
    timing_.end_setup();
    load(Purpose::warm_up);
    warm_up();
    load(Purpose::measure);
    timing_.time([&] {
      for (long step = 0; step < steps_.count; ++step) {
        StepPlan& plan = plan_of(step);
        if (steps_.random) plan.update_calls(*program_, step);
        plan.run(step);
      }
      state_.background.finish();
    });
    timing_.result.seconds *= steps_.share;
    for (const auto& device : devices_) device->check_tasks();
    if (!devices_.front()->computes()) return;
    timing_.result.answer = check_results(*contents_, *program_, [&](Handle handle) {
      const Place place = home_of(handle);
      return fetch(state_.buffers.device(place.worker), state_.buffers.at(place));
    });
  }

 private:
  Place home_of(Handle handle) const { return {handle, program_->worker(handle)}; }

  /// Plans as many steps as memory allows. A later step is looked up, or planned, when it comes.
  void plan_ahead() {
    constexpr long most_entries = 1L << 26;
    constexpr long most_steps = 4'000'000;
    long entries = 0;
    for (long step = 0; step < std::min(steps_.count, most_steps) && entries < most_entries;
         ++step) {
      std::unique_ptr<StepPlan>& plan = plans_[program_->signature(step)];
      if (!plan) {
        if (const TaskFlow* flow = program_->source())
          check_step_size(flow->size(step) / run_.ranks(), 0);
        plan = std::make_unique<StepPlan>(run_, *program_, step, state_);
        entries += plan->entries();
      }
      plan_of_step_.push_back(plan.get());
    }
  }

  /// The plan is valid until the next call.
  StepPlan& plan_of(long step) {
    if (step < std::ssize(plan_of_step_)) return *plan_of_step_[step];
    if (const auto found = plans_.find(program_->signature(step)); found != plans_.end())
      return *found->second;
    // The previous plan owns its background parts, so they must end before it is replaced.
    state_.background.finish();
    passing_plan_ = std::make_unique<StepPlan>(run_, *program_, step, state_);
    return *passing_plan_;
  }

  void load(Purpose pass) {
    if (!devices_.front()->computes()) return;
    for (const Handle handle : contents_->initialised()) {
      if (program_->owner(handle) != rank_) continue;
      const Place place = home_of(handle);
      store(state_.buffers.device(place.worker), state_.buffers.at(place).data,
            contents_->initial(handle, pass));
    }
  }

  /// MPI opens its fast path to a peer, and touches that path's pages, over the first few hundred
  /// small messages. That is some 0.3 ms, which must fall in the warm-up.
  long steps_to_open_paths() const {
    if (this_machine().simulated()) return 0;
    long bytes = -1;
    for (const auto& [signature, plan] : plans_)
      bytes = std::max(bytes, plan->longest_message_bytes());
    check(MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD));
    constexpr long exchanges = 512;
    if (bytes < 0 || bytes > 1024) return 0;
    // A probe can run any number of steps.
    return run_.is_probe() ? exchanges * steps_.period : std::min(exchanges, steps_.count);
  }

  void warm_up() {
    const long steps = std::max(warm_up_steps(steps_), steps_to_open_paths());
    for (long step = 0; step < steps; ++step) {
      StepPlan& plan = plan_of(step);
      plan.update_calls(*warm_up_program_, step);
      plan.run(step);
      plan.update_calls(*program_, step);
    }
    state_.background.finish();
  }

  const Run& run_;
  const Devices& devices_;
  Timing& timing_;
  int rank_ = rank_in(MPI_COMM_WORLD);
  std::unique_ptr<Program> program_;
  std::unique_ptr<Program> warm_up_program_;
  std::unique_ptr<Contents> contents_;
  Steps steps_ = program_->steps();
  RankState state_{{*program_, devices_}, timing_};
  std::map<std::vector<long>, std::unique_ptr<StepPlan>> plans_;
  std::vector<StepPlan*> plan_of_step_;
  std::unique_ptr<StepPlan> passing_plan_;
};

}  // namespace

void interpret(const Request& request, const Devices& devices, Timing& timing) {
  Interpreter(request, devices, timing).measure();
}

}  // namespace orrery::real::mpi
