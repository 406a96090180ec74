#include "scenarios/applications/nbody/forms.hpp"

namespace orrery::scenarios {
namespace {

/// In each step, a task for each block reads all positions and moves its own bodies.
class BodyFlow final : public TaskFlow {
 public:
  explicit BodyFlow(const Instance& instance)
      : run_(instance.run),
        steps_(instance.steps),
        workers_(instance.layout.workers_an_owner),
        handles_{instance.layout.workers()},
        blocks_(instance.layout.partition(bodies_, handles_.blocks)) {}

  Steps steps() const override {
    // StarPU allocates each copy of the positions at its first use, and drops its first timing.
    return {.count = steps_,
            .period = 1,
            .settled_after = settling_body_steps,
            .rounds = {handles_.blocks / workers_ - 1},
            .like_owners = true,
            .warm_up = run_.runtime == Runtime::starpu ? 2 : 1};
  }

  long handles() const override { return 4 * handles_.blocks; }
  long bytes(Handle handle) const override {
    return blocks_.block(handles_.block_of(handle)).size() * body_bytes_;
  }
  long owner(Handle handle) const override { return handles_.block_of(handle) / workers_; }
  long worker(Handle handle) const override { return handles_.block_of(handle) % workers_; }

  long size(long /*step*/) const override { return handles_.blocks; }

  Range gathered(long step) const override {
    return {handles_.positions(step, 0), handles_.positions(step, handles_.blocks)};
  }

  void tasks_of(long /*step*/, long holder, std::vector<long>& indices) const override {
    indices.resize(workers_);
    std::iota(indices.begin(), indices.end(), holder * workers_);
  }

 private:
  void fill(long step, long block, Task& task) const override {
    const Range targets = blocks_.block(block);
    task.accesses = {{handles_.positions(step + 1, block), Access::write},
                     {handles_.velocities(block), Access::update},
                     {handles_.accelerations(block), Access::write}};
    task.call.function = BodyFunction::body_step;
    task.call.pack(BodyScalars{run_[arguments::precision], targets.size(), bodies_, targets.first});
    task.call.add(force_work(targets.size(), bodies_));
    task.call.add(integration_work(targets.size(), true));
  }

  const Run& run_;
  long bodies_ = run_[arguments::bodies];
  long body_bytes_ = body_bytes(run_);
  long steps_;
  long workers_;
  BodyHandles handles_;
  Partition blocks_;
};

}  // namespace

std::unique_ptr<TaskFlow> body_flow(const Instance& instance) {
  return std::make_unique<BodyFlow>(instance);
}

}  // namespace orrery::scenarios
