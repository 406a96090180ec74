#include "model/schedule/messages.hpp"

#include <cmath>

namespace orrery::model {

void Messages::count(double messages, double bytes) {
  schedule_.amounts.messages += messages;
  schedule_.amounts.message_bytes += bytes;
}

Op Messages::send(long from_node, long to_node, long bytes, After after, double copies,
                  long fragments) {
  const double all_bytes = copies * static_cast<double>(bytes);
  count(copies * static_cast<double>(fragments), all_bytes);
  if (from_node == to_node) {
    return schedule_.add(
        copies * costs_.through_memory(network_.platform().nodes()[from_node], bytes), after);
  }
  const Route& route = network_.route(from_node, to_node);
  const Cost latency = costs_.network_latency(route, bytes, noise_.link_draw());
  if (bytes == 0 || route.links.empty()) return schedule_.add(latency, after);
  return schedule_.add(latency,
                       {&route, all_bytes / costs_.network_efficiency(bytes),
                        costs_.network_piece(bytes).efficiency},
                       after);
}

Op Messages::send_along_tree(long node, long ranks, long bytes, const Cost& each, After after) {
  const auto edges = static_cast<double>(ranks - 1);
  if (bytes > 0) count(edges, edges * static_cast<double>(bytes));
  const double levels = std::ceil(std::log2(static_cast<double>(ranks)));
  return schedule_.add(
      levels * (each + costs_.through_memory(network_.platform().nodes()[node], bytes)), after);
}

Cost Messages::signal(long from_node, long to_node) {
  if (from_node == to_node) return costs_.through_memory(network_.platform().nodes()[from_node], 0);
  return costs_.network_latency(network_.route(from_node, to_node), 0, noise_.link_draw());
}

Cost Messages::injection(long from_node, long to_node, double bytes) {
  if (from_node == to_node) return {};
  return {no_parameter, Part::bandwidth,
          bytes / network_.route(from_node, to_node).bytes_per_second};
}

}  // namespace orrery::model
