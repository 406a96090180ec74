#include "model/starpu/ranks.hpp"

namespace orrery::model::starpu {

using enum ParameterKind;

Ranks::Ranks(Job& job)
    : job_(job),
      insert_task_(job.overhead("starpu.insert_task", 3e-6, bottleneck)),
      insert_input_(job.overhead("starpu.insert_input", 0.5e-6, bottleneck)),
      insert_request_(job.overhead("starpu.insert_request", 3e-6, bottleneck)),
      skip_task_(job.overhead("starpu.skip_task", 0.5e-6, bottleneck)),
      skip_input_(job.overhead("starpu.skip_input", 0.05e-6, bottleneck)),
      task_(job.overhead(job.run.on_gpu() ? "starpu.gpu_task" : "starpu.cpu_task", 10e-6)),
      input_(job.overhead("starpu.input", 2e-6)),
      message_(job.overhead("starpu.message", 20e-6)),
      wake_(job.overhead("starpu.wake", 20e-6)),
      interference_(job.term({"starpu.interference", "ratio", 0.02, 1.5})),
      inserted_(job.run.ranks(), no_op),
      insertion_seconds_(job.run.ranks()),
      step_insertion_seconds_(job.run.ranks()) {
  const long workers = job.run.workers_per_rank();
  for (long rank = 0; rank < job.run.ranks(); ++rank) {
    communicators_.push_back(job.schedule.add_resource());
    const bool shared = job.processor(job.node_of_rank(rank)).shared;
    pools_.push_back(shared ? no_resource : job.schedule.add_resource(workers));
  }
}

void Ranks::add_insertion(long rank, const Cost& cost) {
  insertion_seconds_[rank] += cost.seconds();
  inserted_[rank] = job_.schedule.add(cost, {inserted_[rank]},
                                      {Lane::insertion, static_cast<std::int32_t>(rank)});
}

Op Ranks::insert(long rank, long inputs, double remote_inputs) {
  add_insertion(rank, Cost(insert_task_)
                          .add(insert_input_, static_cast<double>(inputs))
                          .add(insert_request_, 2 * remote_inputs));
  return inserted_[rank];
}

void Ranks::skip(long rank, double tasks, double inputs_each) {
  if (job_.run.variant != scenarios::Variant::implicit_insertion || tasks <= 0) return;
  add_insertion(rank, tasks * Cost(skip_task_).add(skip_input_, inputs_each));
}

Op Ranks::send(long from_rank, long to_rank, long bytes, Op written, Op requested, double copies) {
  const long from = job_.node_of_rank(from_rank);
  const long to = job_.node_of_rank(to_rank);
  Schedule& schedule = job_.schedule;
  const auto handle = [&](long rank, const Cost& cost, After after) {
    return schedule.add(copies * (message_ + cost), after,
                        {Lane::communication, static_cast<std::int32_t>(rank)},
                        communicators_[rank]);
  };
  job_.count_message(bytes, copies);
  // Of many messages, the first is on its way while the thread is busy with the others.
  const bool streams = copies > 1;
  const Op ready = schedule.add(wake_, {written, requested});
  const Op sent = handle(from_rank, job_.transfers.send(), {ready});
  const Op arrived = job_.transfer(from, to, bytes, {streams ? ready : sent}, copies);
  const Op received = handle(to_rank, job_.transfers.receive(), {streams ? ready : arrived});
  // The last one still passes the other two stages after the slowest has finished.
  return streams ? schedule.add(message_, {sent, arrived, received}) : received;
}

Op Ranks::run(long rank, long slot, const Cost& kernel, long inputs, After after) {
  const long workers = job_.run.workers_per_rank();
  const Worker worker = rank * workers + slot % workers;
  const Processor& processor = job_.processor(job_.node_of_rank(rank));
  Cost cost = kernel + job_.kernels(processor).launch(processor);
  cost.add(task_).add(input_, static_cast<double>(inputs));
  if (slot < workers) cost.add(interference_, step_insertion_seconds_[rank]);
  return job_.work(worker, pools_[rank] == no_resource ? job_.device_of(worker) : pools_[rank],
                   cost, after);
}

}  // namespace orrery::model::starpu
