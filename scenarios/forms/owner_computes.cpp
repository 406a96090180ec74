#include "scenarios/forms/owner_computes.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace orrery::scenarios {
namespace {

void sort_distinct(std::vector<Place>& places) {
  const auto key = [](const Place& place) { return std::pair(place.handle, place.worker); };
  std::ranges::sort(places, {}, key);
  places.erase(std::ranges::unique(places, {}, key).begin(), places.end());
}

class OwnerComputes final : public Program {
 public:
  OwnerComputes(std::unique_ptr<TaskFlow> flow, const Run& run)
      : flow_(std::move(flow)), run_(run) {}

  Steps steps() const override { return flow_->steps(); }
  long handles() const override { return flow_->handles(); }
  long bytes(Handle handle) const override { return flow_->bytes(handle); }
  long owner(Handle handle) const override { return flow_->owner(handle); }
  long worker(Handle handle) const override { return several_gpus_ ? flow_->worker(handle) : 0; }
  std::vector<long> signature(long step) const override { return flow_->signature(step); }
  const TaskFlow* source() const override { return flow_.get(); }

  void operations(long step, long rank, const Sink& sink) const override {
    if (flow_->gathered(step).size() > 0) {
      throw std::logic_error("an application whose flow gathers must give its own program");
    }
    flow_->tasks_of(step, rank, indices_);
    reads_copy_.assign(indices_.size(), false);
    if (run_.ranks() > 1 || several_gpus_) {
      list_missing(step, rank);
      exchange(step, rank, sink);
    }
    compute(step, sink);
    if (run_.variant == Variant::bulk_synchronous) sink(WorldCall{WorldCall::barrier});
  }

 private:
  /// Lists the inputs that are not yet on the worker that reads them.
  void list_missing(long step, long rank) const {
    missing_.clear();
    std::size_t tidy_at = 1024;
    for (std::size_t position = 0; position < indices_.size(); ++position) {
      flow_->describe(step, indices_[position], task_);
      const long reader = worker(task_.output());
      for (const Access& access : task_.accesses) {
        if (!access.is_input()) continue;
        const Handle handle = access.handle;
        const bool own = owner(handle) == rank;
        if (own && (worker(handle) == reader || access.mode == Access::follow)) continue;
        missing_.push_back({handle, reader});
        if (own) reads_copy_[position] = true;
      }
      // Many tasks may read the same inputs, so duplicates are removed as the list grows.
      if (missing_.size() < tidy_at) continue;
      sort_distinct(missing_);
      tidy_at = 2 * missing_.size() + 1024;
    }
    sort_distinct(missing_);
  }

  void exchange(long step, long rank, const Sink& sink) const {
    for (const Place& to : missing_) {
      if (!several_gpus_ || owner(to.handle) != rank) continue;
      sink(Copy{to.worker,
                Direction::between_devices,
                bytes(to.handle),
                to,
                {to.handle, worker(to.handle)}});
    }
    flow_->exports(step, rank, exports_);
    for (Handle last = -1; const auto& [handle, reader] : exports_) {
      const bool staged = std::exchange(last, handle) == handle;
      sink(Send{reader,
                bytes(handle),
                {handle, worker(handle)},
                staged ? Residence::host : Residence::own_device});
    }
    for (auto first = missing_.begin(); first != missing_.end();) {
      const Handle handle = first->handle;
      const auto end =
          std::find_if(first, missing_.end(), [&](const Place& to) { return to.handle != handle; });
      if (const long peer = owner(handle); peer != rank) {
        sink(Receive{peer, bytes(handle), {first, end}, Residence::own_device});
      }
      first = end;
    }
    sink(Wait::messages);
  }

  /// A GPU runs the tasks whose outputs it has; CPU cores share the step's tasks in blocks.
  void compute(long step, const Sink& sink) const {
    const long count = std::ssize(indices_);
    for (long position = 0; position < count; ++position) {
      flow_->describe(step, indices_[position], task_);
      Compute launch{.worker = run_.on_gpu() ? worker(task_.output())
                                             : owner_of(position, run_.workers_per_rank(), count),
                     .call = &task_.call,
                     .operands = task_.accesses,
                     .on_helping_cpu = task_.on_host,
                     .reads_copy = reads_copy_[position]};
      if (run_.offload == Offload::remote) count_bytes(launch);
      sink(launch);
    }
    sink(Wait::devices);
  }

  void count_bytes(Compute& launch) const {
    for (const Access& access : launch.operands) {
      if (access.mode == Access::read || access.mode == Access::update)
        launch.bytes_in += bytes(access.handle);
      if (access.writes()) launch.bytes_out += bytes(access.handle);
    }
  }

  std::unique_ptr<TaskFlow> flow_;
  const Run& run_;
  bool several_gpus_ = run_.on_gpu() && run_.workers_per_rank() > 1;
  // Work space, kept so that a step allocates nothing.
  mutable Task task_;
  mutable std::vector<long> indices_;
  mutable std::vector<bool> reads_copy_;
  mutable std::vector<Place> missing_;
  mutable std::vector<Export> exports_;
};

}  // namespace

std::unique_ptr<Program> owner_computes(std::unique_ptr<TaskFlow> flow, const Run& run) {
  return std::make_unique<OwnerComputes>(std::move(flow), run);
}

}  // namespace orrery::scenarios
