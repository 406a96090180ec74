#include "model/mpp/head.hpp"

#include "scenarios/exchange.hpp"

namespace orrery::model::mpp {
namespace {

using scenarios::Direction;
using enum ParameterKind;

/// The number of protocol messages for an event: from the head, and back to it.
struct EventMessages {
  double orders;
  double replies;
};

constexpr EventMessages launch_messages{7, 1};
constexpr EventMessages synchronise_messages{2, 2};
constexpr EventMessages local_copy_messages{6, 1};
constexpr EventMessages remote_copy_messages{10, 2};

bool is_upstream(const Job& job) { return job.run.variant == scenarios::Variant::llvm; }

}  // namespace

bool may_run_on_helpers(const scenarios::Run& run) {
  return run.variant == scenarios::Variant::llvm && run.program != "orrery";
}

Head::Head(Job& job)
    : job_(job),
      prefix_(is_upstream(job) ? "mpp.llvm." : "mpp.proxy."),
      head_node_(job.run.head == scenarios::HeadNode::own ? job.run.nodes : 0),
      head_message_(job.costs.overhead(prefix_ + "head_message", is_upstream(job) ? 3e-6 : 0.5e-6,
                                       bottleneck)),
      poll_(job.costs.overhead(prefix_ + "poll", is_upstream(job) ? 0.5e-6 : 0.01e-6, bottleneck)),
      proxy_message_(job.costs.overhead(prefix_ + "proxy_message", 0.5e-6)),
      data_event_(job.costs.overhead(prefix_ + "data_event", 5e-6)),
      wake_(job.costs.overhead(prefix_ + "wake", 10e-6)),
      release_(job.costs.overhead("mpp.llvm.release_task", 20e-6, bottleneck)),
      head_(job.schedule.add_resource()),
      link_(job.schedule.add_resource()) {
  const auto handlers = static_cast<long>(
      job.costs.term({prefix_ + "data_handlers", "threads", 2, 0, size}).seconds());
  for (long node = 0; node < job.window.nodes; ++node) {
    proxies_.push_back(
        {job.schedule.add_resource(), job.schedule.add_resource(std::clamp(handlers, 1L, 64L))});
  }
}

Op Head::on_head(double messages, After after, double copies) {
  const Cost cost = (messages * head_message_).add(poll_, static_cast<double>(job_.run.nodes));
  return job_.schedule.add(job_.window.weight() * copies * cost, after, {Lane::head, 0}, head_);
}

Op Head::on_link(long node, long other_node, double messages, Op issued) {
  const Cost cost = job_.window.weight() * messages / 2 *
                    (job_.transport.injection(head_node_, node, control_bytes) +
                     job_.transport.injection(head_node_, other_node, control_bytes));
  return cost.seconds() > 0 ? job_.schedule.add(cost, {issued}, {}, link_) : issued;
}

Op Head::order(long node, double messages, Op issued, double copies) {
  const Op arrived = job_.schedule.add(job_.transport.signal(head_node_, node) + wake_, {issued});
  return job_.schedule.add(copies * messages * proxy_message_, {arrived},
                           {Lane::proxy, static_cast<std::int32_t>(node)}, proxies_[node].poller);
}

Op Head::reply(long node, Op done) {
  return job_.schedule.add(job_.transport.signal(node, head_node_), {done});
}

Op Head::handle_data(long node, const Cost& cost, After after) {
  return job_.schedule.add(cost, after, {Lane::proxy, static_cast<std::int32_t>(node)},
                           proxies_[node].data_handlers);
}

Op Head::launch(Worker device, const scenarios::Call& call, After after) {
  const long node = job_.placement.node_of_worker(device);
  const Processor& processor = job_.placement.processor(node);
  const KernelCosts& kernels = job_.costs.on(processor);
  EventMessages messages = launch_messages;
  if (is_upstream(job_)) {
    messages = {messages.orders + synchronise_messages.orders,
                messages.replies + synchronise_messages.replies};
  }
  job_.schedule.amounts.tasks += 1;
  const Op sent = on_link(node, node, messages.orders, on_head(messages.orders, after, 1));
  const Op ordered = order(node, messages.orders, sent, 1);
  const Op done = job_.workers.compute(
      device, kernels.of(call, processor) + kernels.launch(processor), {ordered});
  return on_head(messages.replies, {reply(node, done)}, 1);
}

Op Head::copy(Worker from, Worker to, long bytes, After after, double copies) {
  const long source = job_.placement.node_of_worker(from);
  const long destination = job_.placement.node_of_worker(to);
  const auto moving = [&](long node, Direction direction) {
    if (job_.placement.has_own_gpu(node))
      return data_event_ +
             job_.costs.transfers.copy(job_.placement.hardware(node), direction, bytes);
    return data_event_;
  };
  // With sampled partners, a device sometimes copies to itself in place of a remote copy.
  const EventMessages messages =
      source == destination && from != to ? local_copy_messages : remote_copy_messages;
  const Op sent = on_link(source, destination, copies * messages.orders,
                          on_head(messages.orders, after, copies));
  const Op ordered = order(source, messages.orders, sent, copies);
  Op done = no_op;
  const Message data{.from_rank = from, .to_rank = to, .bytes = bytes, .copies = copies};
  if (source == destination && job_.placement.has_own_gpu(source)) {
    done = handle_data(source, copies * moving(source, Direction::between_devices), {ordered});
  } else if (source == destination) {
    done =
        job_.transport.send(data, {ordered}, {.is_counted = false, .copy_overhead = &data_event_});
    job_.schedule.occupy(done, proxies_[source].data_handlers);
  } else {
    const Op read = handle_data(source, copies * moving(source, Direction::to_host), {ordered});
    const Op arrived =
        job_.transport.send(data, {read}, {.fragments = scenarios::fragments(bytes)});
    done = handle_data(job_.window.receiver(source, destination, 1),
                       copies * moving(destination, Direction::to_device), {arrived});
  }
  return on_head(messages.replies, {reply(destination, done)}, copies);
}

Op Head::release(After inputs) {
  return job_.schedule.add(job_.window.weight() * release_, inputs, {Lane::head, 0}, head_);
}

// libomptarget stops polling a task's queue after a few tries and blocks on it, so a helper thread
// is held for as long as its kernel runs. With more tasks than helpers, the others wait for one.
Op Head::wait_for_helper(Worker device, const scenarios::Call& call, long tasks, After inputs) {
  // A task arrives, on average, when half of the kernel that it waits for is left.
  constexpr double mean_residual_life = 0.5;
  const double helpers = job_.costs.find(helper_threads_name)->value;
  const double unserved_share = 1 - helpers / static_cast<double>(tasks);
  if (unserved_share <= 0) return job_.schedule.join(inputs);
  const Processor& processor = job_.placement.processor(job_.placement.node_of_worker(device));
  const Cost kernel = job_.costs.on(processor).of(call, processor);
  return job_.schedule.add(Cost().add(kernel, mean_residual_life * unserved_share), inputs);
}

Op Head::wait_for_step(After after) {
  return job_.schedule.add(job_.costs.overhead(prefix_ + "step_wait", 100e-6), after,
                           {Lane::head, 0});
}

}  // namespace orrery::model::mpp
