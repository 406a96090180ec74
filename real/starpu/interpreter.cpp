#include "real/starpu/interpreter.hpp"

#include <algorithm>
#include <deque>

#include "real/passes.hpp"
#include "real/starpu/codelet.hpp"
#include "scenarios/applications/application.hpp"

namespace orrery::real::starpu {
namespace {

using namespace scenarios;

/// Calls `use` with the data's address in host memory, unless the machine is simulated.
template <class Use>
void on_host(const Data& data, starpu_data_access_mode mode, Use&& use) {
  check(starpu_data_acquire(data.handle(), mode), "starpu_data_acquire");
  if (!this_machine().simulated()) {
    use(static_cast<std::byte*>(starpu_data_handle_to_pointer(data.handle(), STARPU_MAIN_RAM)));
  }
  starpu_data_release(data.handle());
}

class Interpreter {
 public:
  Interpreter(Session& session, const Contents& contents)
      : session_(session),
        contents_(contents),
        flow_(flow_for(Purpose::measure)),
        data_(flow_->handles()),
        received_step_(flow_->handles()) {
    for (const long step : distinct_steps(*flow_)) register_data(step);
  }

  std::map<Handle, Bytes> measure() {
    const Steps steps = flow_->steps();
    load(Purpose::warm_up);
    insert_steps(*flow_for(Purpose::warm_up), warm_up_steps(steps));
    Session::wait();
    // Initial values that were received and cached during the warm-up must be sent again.
    if (!contents_.initialised().empty()) starpu_mpi_cache_flush_all_data(MPI_COMM_WORLD);
    load(Purpose::measure);
    std::ranges::fill(received_step_, 0);
    session_.time([&] { insert_steps(*flow_, steps.count); });
    return own_results();
  }

 private:
  std::unique_ptr<TaskFlow> flow_for(Purpose purpose) const {
    return session_.request().run.workload->task_flow(instance_of(session_.request(), purpose));
  }

  /// Visits all of the step's tasks under implicit insertion, and otherwise only this rank's.
  template <class Visit>
  void walk(const TaskFlow& flow, long step, Visit visit) {
    const bool all = session_.inserts_everything();
    if (!all) flow.tasks_of(step, rank_, indices_);
    const long count = all ? flow.size(step) : std::ssize(indices_);
    for (long position = 0; position < count; ++position) {
      flow.describe(step, all ? position : indices_[position], task_);
      visit();
    }
  }

  const Data& data(Handle handle) {
    if (data_[handle].handle() == nullptr) {
      data_[handle] = Data(flow_->bytes(handle), static_cast<int>(flow_->owner(handle)), handle);
      describe_data(data_[handle],
                    descriptions_.emplace_back(Operand{nullptr, flow_->bytes(handle), handle}));
    }
    return data_[handle];
  }

  /// StarPU gives each worker its own scratch buffer, so one handle serves all tasks.
  const Data& scratch(long bytes) {
    const auto [entry, is_new] = scratch_.try_emplace(bytes, bytes);
    if (is_new) describe_data(entry->second, descriptions_.emplace_back(Operand{nullptr, bytes}));
    return entry->second;
  }

  void register_data(long step) {
    const Range parts = flow_->gathered(step);
    list_parts(parts);
    walk(*flow_, step, [&] { list_buffers(); });
    if (session_.inserts_everything()) return;
    flow_->exports(step, rank_, exports_);
    for (const Export& sent : exports_) data(sent.handle);
  }

  /// Places each initial value on the worker that the flow assigns it to, as the other runtimes do.
  void load(Purpose pass) {
    for (const Handle handle : contents_.initialised()) {
      if (flow_->owner(handle) != rank_) continue;
      on_host(data(handle), STARPU_W,
              [&](std::byte* to) { std::ranges::copy(contents_.initial(handle, pass), to); });
      const unsigned memory = starpu_worker_get_memory_node(flow_->worker(handle));
      check(starpu_data_fetch_on_node(data(handle).handle(), memory, 0),
            "starpu_data_fetch_on_node");
    }
  }

  void insert_steps(const TaskFlow& flow, long steps) {
    const bool is_explicit = !session_.inserts_everything();
    for (long step = 0; step < steps; ++step) {
      const Range parts = flow.gathered(step);
      list_parts(parts);
      if (is_explicit) parts.size() > 0 ? exchange_parts(parts) : send_exports(flow, step);
      walk(flow, step, [&] {
        if (is_explicit) receive_inputs(step);
        list_buffers();
        session_.insert(static_cast<int>(flow.owner(task_.output())), task_, parts.size(),
                        buffers_);
      });
    }
  }

  void list_parts(Range parts) {
    part_buffers_.clear();
    long bytes = 0;
    for (Handle part = parts.first; part < parts.end; ++part) {
      part_buffers_.push_back({data(part).handle(), STARPU_R});
      bytes += flow_->bytes(part);
    }
    if (parts.size() > 1) part_buffers_.push_back({scratch(bytes).handle(), STARPU_SCRATCH});
  }

  void list_buffers() {
    constexpr std::array modes{STARPU_R, STARPU_W, STARPU_RW, STARPU_SCRATCH};
    buffers_.clear();
    for (const auto& [handle, mode] : task_.accesses) {
      buffers_.push_back(
          {(mode == Access::scratch ? scratch(flow_->bytes(handle)) : data(handle)).handle(),
           modes.at(mode)});
    }
    buffers_.insert(buffers_.end(), part_buffers_.begin(), part_buffers_.end());
  }

  void send_exports(const TaskFlow& flow, long step) {
    flow.exports(step, rank_, exports_);
    for (const auto& [handle, reader] : exports_)
      session_.send(data(handle), static_cast<int>(reader));
  }

  void receive_inputs(long step) {
    for (const auto& [handle, mode] : task_.accesses) {
      if (mode != Access::read || flow_->owner(handle) == rank_) continue;
      // Steps are stored plus 1, since the list starts as zeros.
      if (std::exchange(received_step_[handle], step + 1) != step + 1)
        session_.receive(data(handle));
    }
  }

  /// Each rank sends to its neighbour first, so that no rank receives from all others at once.
  void exchange_parts(Range parts) {
    const long ranks = session_.request().run.ranks();
    std::vector<Handle> own;
    std::vector<Handle> others;
    for (Handle part = parts.first; part < parts.end; ++part)
      (flow_->owner(part) == rank_ ? own : others).push_back(part);
    for (long distance = 1; distance < ranks; ++distance) {
      for (const Handle part : own)
        session_.send(data(part), static_cast<int>((rank_ + distance) % ranks));
    }
    for (const Handle part : others) session_.receive(data(part));
  }

  std::map<Handle, Bytes> own_results() {
    std::map<Handle, Bytes> values;
    if (this_machine().simulated()) return values;
    for (const Handle handle : contents_.results()) {
      if (flow_->owner(handle) != rank_) continue;
      on_host(data(handle), STARPU_R, [&](const std::byte* from) {
        values[handle].assign(from, from + flow_->bytes(handle));
      });
    }
    return values;
  }

  Session& session_;
  const Contents& contents_;
  int rank_ = session_.rank();
  std::unique_ptr<TaskFlow> flow_;
  std::deque<Operand> descriptions_;
  /// By handle. Only the handles that this rank uses are registered.
  std::vector<Data> data_;
  std::map<long, Data> scratch_;
  std::vector<long> received_step_;

  // Work space for the current step or task.
  std::vector<long> indices_;
  std::vector<Export> exports_;
  std::vector<starpu_data_descr> part_buffers_;
  Task task_;
  std::vector<starpu_data_descr> buffers_;
};

}  // namespace

std::map<Handle, Bytes> interpret(Session& session, const Contents& contents) {
  return Interpreter(session, contents).measure();
}

}  // namespace orrery::real::starpu
