#include "model/schedule/job.hpp"

#include "scenarios/applications/taskgraph/taskgraph.hpp"

namespace orrery::model {
namespace {

using scenarios::DeviceKind;

}  // namespace

Job::Job(CostModel& model, Network& network, scenarios::Run resolved_run, std::optional<long> seed)
    : run(std::move(resolved_run)),
      transfers(model),
      model_(model),
      network_(network),
      cpu_(model, run, DeviceKind::cpu),
      gpu_(model, run, DeviceKind::gpu),
      placements_(place_nodes(run, network.platform(), model)),
      noise_(model, run, seed) {
  for (const NodePlacement& placement : placements_) {
    first_device_.push_back(schedule.add_resource());
    for (long device = 1; device < placement.devices; ++device) schedule.add_resource();
  }
}

Cost Job::overhead(const std::string& name, double default_seconds, ParameterKind kind) {
  return term({name, "s", default_seconds, 1.3, kind});
}

Cost Job::term(const Parameter& assumed) {
  const ParameterId id = model_.parameters.obtain(assumed);
  return {id, Part::overhead, model_.parameters[id].value};
}

double Job::parameter_value(const Parameter& assumed) {
  return model_.parameters[model_.parameters.obtain(assumed)].value;
}

const KernelCosts& Job::kernels(const Processor& processor) const {
  return processor.kind == DeviceKind::gpu ? gpu_ : cpu_;
}

Processor Job::helping_cpu(long node) const {
  return model::helping_cpu(run, hardware(node), model_);
}

bool Job::has_own_gpu(long node) const {
  return processor(node).kind == DeviceKind::gpu && placements_[node].host_node == node;
}

Partition Job::partition(long items, long owners) const {
  if (run.mapping == scenarios::Mapping::even) return {items, owners};
  std::vector<double> speeds;
  for (long owner = 0; owner < owners; ++owner) {
    const NodePlacement& placement = placements_[owner * run.nodes / owners];
    speeds.push_back(
        1 / (kernels(placement.processor).unit_seconds(placement.processor) * placement.sharers));
  }
  return {items, speeds};
}

long Job::devices() const {
  // Under MPI, a rank's cores are the threads of one force kernel.
  const bool threaded = run.runtime == scenarios::Runtime::mpi &&
                        run.workload != scenarios::applications::taskgraph();
  long count = 0;
  for (long node = 0; node < run.nodes; ++node) {
    const NodePlacement& placement = placements_[node];
    if (placement.host_node != node) continue;
    const bool cpu = placement.processor.kind == DeviceKind::cpu;
    count += threaded && cpu ? std::min(placement.devices, run.ranks_per_node) : placement.devices;
    count += run.cpu_share > 0 ? run.ranks_per_node : 0;
  }
  return count;
}

Resource Job::device_of(Worker worker) const {
  const NodePlacement& placement = placements_[node_of_worker(worker)];
  const long on_node = workers() / run.nodes;
  return first_device_[placement.host_node] +
         static_cast<Resource>(worker % on_node * placement.devices / on_node);
}

Op Job::work(Worker worker, Resource resource, Cost cost, After after) {
  schedule.amounts.kernel_seconds += cost.seconds_of(Part::kernel);
  cost.add(noise_.on_work(worker, node_of_worker(worker), cost.seconds()));
  return schedule.add(cost, after, {Lane::worker, static_cast<std::int32_t>(worker)}, resource);
}

Op Job::compute(Worker worker, const Cost& cost, After after, long bytes_in, long bytes_out) {
  const long node = node_of_worker(worker);
  const long host = placements_[node].host_node;
  if (host == node) return work(worker, device_of(worker), cost, after);
  using scenarios::Direction;
  const Cost with_copies = cost + transfers.copy(hardware(host), Direction::to_device, bytes_in) +
                           transfers.copy(hardware(host), Direction::to_host, bytes_out);
  const Op done =
      work(worker, device_of(worker), with_copies, {transfer(node, host, bytes_in, after)});
  return transfer(host, node, bytes_out, {done});
}

Op Job::transfer(long from_node, long to_node, long bytes, After after, double copies) {
  if (from_node == to_node) {
    return schedule.add(copies * transfers.through_memory(hardware(from_node), bytes), after);
  }
  const Route& route = network_.route(from_node, to_node);
  const Cost latency = transfers.network_latency(route, bytes, noise_.link_draw());
  if (bytes == 0 || route.links.empty()) return schedule.add(latency, after);
  const ParameterId efficiency = transfers.network_piece(bytes).efficiency;
  const double link_bytes =
      copies * static_cast<double>(bytes) / model_.parameters[efficiency].value;
  return schedule.add(latency, {&route, link_bytes, efficiency}, after);
}

Cost Job::signal(long from_node, long to_node) {
  if (from_node == to_node) return transfers.through_memory(hardware(from_node), 0);
  return transfers.network_latency(network_.route(from_node, to_node), 0, noise_.link_draw());
}

Cost Job::injection(long from_node, long to_node, double bytes) {
  if (from_node == to_node) return {};
  return {no_parameter, Part::bandwidth,
          bytes / network_.route(from_node, to_node).bytes_per_second};
}

void Job::count_message(long bytes, double copies) {
  schedule.amounts.messages += copies;
  schedule.amounts.message_bytes += copies * static_cast<double>(bytes);
}

void Job::end_step() {
  schedule.end_step();
  next_round();
}

}  // namespace orrery::model
