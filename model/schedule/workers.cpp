#include "model/schedule/workers.hpp"

namespace orrery::model {

Workers::Workers(Schedule& schedule, const Placement& placement, const TransferCosts& transfers,
                 Transport& transport, const Noise& noise)
    : schedule_(schedule),
      placement_(placement),
      transfers_(transfers),
      transport_(transport),
      noise_(noise) {
  for (const NodePlacement& node : placement.nodes()) {
    first_device_.push_back(schedule.add_resource());
    for (long device = 1; device < node.devices; ++device) schedule.add_resource();
  }
}

Resource Workers::device_of(Worker worker) const {
  const long host = placement_.nodes()[placement_.node_of_worker(worker)].host_node;
  return first_device_[host] + static_cast<Resource>(placement_.device_of(worker));
}

Op Workers::work(Worker worker, Resource resource, Cost cost, After after) {
  schedule_.amounts.kernel_seconds += cost.seconds_of(Part::kernel);
  cost.add(noise_.on_work(worker, placement_.node_of_worker(worker), cost.seconds()));
  return schedule_.add(cost, after, {Lane::worker, static_cast<std::int32_t>(worker)}, resource);
}

Op Workers::compute(Worker worker, const Cost& cost, After after, long bytes_in, long bytes_out) {
  const long node = placement_.node_of_worker(worker);
  const long host = placement_.nodes()[node].host_node;
  if (host == node) return work(worker, device_of(worker), cost, after);
  using scenarios::Direction;
  const platforms::Node& hardware = placement_.hardware(host);
  const Cost with_copies = cost + transfers_.copy(hardware, Direction::to_device, bytes_in) +
                           transfers_.copy(hardware, Direction::to_host, bytes_out);
  const long each = transport_.ranks_a_node();
  const Op sent = transport_.send({node * each, host * each, bytes_in}, after);
  const Op done = work(worker, device_of(worker), with_copies, {sent});
  return transport_.send({host * each, node * each, bytes_out}, {done});
}

}  // namespace orrery::model
