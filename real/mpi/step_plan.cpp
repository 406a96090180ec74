#include "real/mpi/step_plan.hpp"

#include <algorithm>
#include <set>

#include "support/error.hpp"

namespace orrery::real::mpi {

using namespace scenarios;

void check_step_size(long tasks, long entries) {
  // About 3 GB of plans.
  if (tasks <= 1L << 22 && entries <= 1L << 27) return;
  throw InputError(
      "a step is past the limit of 4 million tasks, or about 100 million inputs, for one rank; use "
      "more ranks or fewer tasks");
}

namespace {

void wait_for_kernels(Device& device, Background& background) {
  if (background.is_busy()) {
    const Mark end = device.mark(Queue::compute);
    do {
      background.advance();
    } while (background.is_busy() && !device.reached(end));
  }
  device.synchronize(Queue::compute);
}

}  // namespace

class StepPlan::Builder {
 public:
  Builder(StepPlan& plan, const Run& run) : plan_(plan), run_(run) {}

  void operator()(const Compute& compute) {
    constexpr long entries_a_task = 16;
    post();
    std::vector<Operand>& operands = plan_.operand_lists_.emplace_back();
    for (const Access& access : compute.operands)
      operands.push_back(buffers_.at({access.handle, compute.worker}));
    std::vector<Launch>*& batch = open_batches_[buffers_.device_index(compute.worker)];
    if (batch == nullptr) {
      batch = &plan_.batches_.emplace_back();
      Device* device = &buffers_.device(compute.worker);
      computing_.insert(device);
      add("compute", [device, launches = batch] { device->launch(*launches); });
    }
    plan_.calls_.emplace_back(batch, batch->size());
    batch->push_back({*compute.call, operands});
    plan_.entries_ += entries_a_task + std::ssize(operands);
    check_step_size(std::ssize(plan_.calls_), plan_.entries_);
    if (compute.call->work_count == 0) return;
    ++plan_.counts_.tasks;
    ++plan_.worker_tasks_.at(compute.worker);
  }

  void operator()(const Copy& copy) {
    open_batches_.clear();
    Device* device = &buffers_.device(copy.worker.value_or(0));
    copying_.insert(device);
    add("exchange", [device, to = buffers_.at(copy.to).data, from = buffers_.at(copy.from).data,
                     bytes = copy.bytes, direction = copy.direction] {
      device->copy(to, from, bytes, direction, Queue::transfer);
    });
  }

  void operator()(const Send& send) {
    note_message(send.bytes);
    if (!send.control) {
      plan_.counts_.messages += transfer_chunks(run_, send.bytes);
      plan_.counts_.message_bytes += send.bytes;
    }
    const auto peer = static_cast<int>(send.peer);
    const bool again =
        !sends_.empty() && send.residence == Residence::host && send.from.handle == last_sent_;
    last_sent_ = send.from.handle;
    if (again) return sends_.back().peers.push_back(peer);
    sends_.push_back(parcel_of({&send.from, 1}, send.bytes, peer, Direction::to_host));
  }

  void operator()(const Receive& receive) {
    note_message(receive.bytes);
    receives_.push_back(
        parcel_of(receive.to, receive.bytes, static_cast<int>(receive.peer), Direction::to_device));
  }

  void operator()(Wait wait) {
    open_batches_.clear();
    post();
    if (wait == Wait::messages) {
      for (Exchange* exchange : std::exchange(started_, {}))
        add("exchange", [exchange] { exchange->finish(); });
    }
    for (Device* device : std::exchange(copying_, {}))
      add("exchange", [device] { device->synchronize(Queue::transfer); });
    if (wait != Wait::devices) return;
    for (Device* device : std::exchange(computing_, {}))
      add("compute",
          [device, background = background_] { wait_for_kernels(*device, *background); });
  }

  void operator()(const scenarios::Collective& call) {
    note_message(call.bytes);
    mpi::Collective* collective = &plan_.collectives_.emplace_back(
        run_, call, buffers_, plan_.state_.communicators.of(call.members, in_background_));
    plan_.counts_ += collective->counts();
    if (in_background_) {
      return add_to_background(
          {[collective] { collective->start(); }, [collective] { return collective->advance(); }});
    }
    add(call.timed ? "exchange" : "wait", [collective] { collective->run(); }, call.timed);
  }

  void operator()(const WorldCall& call) {
    if (call.kind != WorldCall::barrier)
      throw std::logic_error("only a barrier can be run without buffers");
    open_batches_.clear();
    add("wait", [] { check(MPI_Barrier(MPI_COMM_WORLD)); });
  }

  void operator()(EndOfRound /*unused*/) {}

  void operator()(BeginPhase begin) {
    // The action joins the previous span, so that a trace has no empty spans.
    add(plan_.phases_.empty() ? "wait" : plan_.phases_.back().activity,
        [timing = &plan_.state_.timing, begin] { timing->enter_phase(begin.phase); });
  }

  void operator()(scenarios::Background what) {
    in_background_ = what == scenarios::Background::begin;
    if (what == scenarios::Background::wait)
      add("wait", [background = background_] { background->finish(); });
  }

 private:
  void add_to_background(Background::Part part) {
    add("exchange", [background = background_, kept = &plan_.background_parts_.emplace_back(
                                                   std::move(part))] { background->add(*kept); });
  }

  void add(const char* activity, std::function<void()> action, bool timed = true) {
    std::vector<Phase>& phases = plan_.phases_;
    if (phases.empty() || phases.back().activity != std::string_view(activity) ||
        phases.back().timed != timed)
      phases.push_back({activity, timed});
    phases.back().actions.push_back(std::move(action));
  }

  void note_message(long bytes) {
    open_batches_.clear();
    plan_.longest_message_bytes_ = std::max(plan_.longest_message_bytes_, bytes);
  }

  /// MPI is given pinned memory if the message is staged, and otherwise the first of the places.
  Parcel parcel_of(std::span<const Place> places, long bytes, int peer, Direction staging) {
    if (bytes == 0) return {.peers = {peer}};
    const bool staged = is_staged(run_, buffers_.device(0));
    Parcel parcel{
        buffers_.at(staged ? Place{places.front().handle, Place::host} : places.front()).data,
        bytes,
        {peer}};
    for (const Place& place : places.subspan(staged ? 0 : 1)) {
      parcel.mirrors.push_back({&buffers_.device(place.worker),
                                buffers_.at(place).data,
                                {0, bytes},
                                staged ? staging : Direction::between_devices});
    }
    return parcel;
  }

  void post() {
    if (sends_.empty() && receives_.empty()) return;
    Exchange* exchange = &plan_.exchanges_.emplace_back(
        run_, std::exchange(sends_, {}), std::exchange(receives_, {}), in_background_);
    if (in_background_) {
      return add_to_background(
          {[exchange] { exchange->start(); }, [exchange] { return exchange->try_to_finish(); }});
    }
    started_.push_back(exchange);
    add("exchange", [exchange] { exchange->start(); });
  }

  StepPlan& plan_;
  const Run& run_;
  Buffers& buffers_ = plan_.state_.buffers;
  Background* background_ = &plan_.state_.background;
  bool in_background_ = false;
  /// By device: the batch that further calls may join.
  std::map<long, std::vector<Launch>*> open_batches_;
  std::vector<Parcel> sends_;
  std::vector<Parcel> receives_;
  Handle last_sent_ = 0;
  // Work that has been started and not yet waited for.
  std::vector<Exchange*> started_;
  std::set<Device*> copying_;
  std::set<Device*> computing_;
};

StepPlan::StepPlan(const Run& run, const Program& program, long step, RankState& state)
    : state_(state), worker_tasks_(run.workers_per_rank()) {
  Builder builder(*this, run);
  program.operations(step, rank_,
                     [&](const RankOperation& operation) { std::visit(builder, operation); });
}

void StepPlan::update_calls(const Program& program, long step) {
  auto place = calls_.begin();
  program.operations(step, rank_, [&](const RankOperation& operation) {
    const auto* compute = std::get_if<Compute>(&operation);
    if (compute == nullptr) return;
    const auto [batch, index] = *place++;
    (*batch)[index].call = *compute->call;
  });
}

void StepPlan::run(long step) {
  Timing& timing = state_.timing;
  for (const auto& [batch, index] : calls_) (*batch)[index].call.step = step;
  for (const Phase& phase : phases_) {
    const auto act = [&] {
      timing.trace.span(phase.activity, [&] {
        for (const auto& action : phase.actions) action();
      });
    };
    phase.timed ? act() : timing.leave_out(act);
  }
  Result& result = timing.result;
  result.counts += counts_;
  for (std::size_t worker = 0; worker < result.worker_tasks.size(); ++worker)
    result.worker_tasks[worker] += worker_tasks_[worker];
}

}  // namespace orrery::real::mpi
