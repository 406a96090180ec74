#include "model/costs/collective_costs.hpp"

#include <fmt/format.h>

namespace orrery::model {

using namespace scenarios;

CollectiveCosts::CollectiveCosts(RunCosts& costs, Library library, CollectiveKind kind,
                                 bool on_gpus) {
  const std::string prefix = fmt::format("collective.{}.", name_of(family_of(library)));
  const std::string device = on_gpus ? "collective.gpu." : "collective.cpu.";
  const bool is_kernel = runs_as_kernels(library);
  call =
      costs.overhead(fmt::format("{}{}.call", prefix, name_of(kind)), is_kernel ? 10e-6 : 0.3e-6);
  round = costs.overhead(prefix + "round", 0.1e-6);
  send = is_kernel ? costs.overhead(prefix + "message", 0.05e-6) : costs.transfers.send();
  receive = is_kernel ? send : costs.transfers.receive();
  const double byte_seconds = on_gpus ? 2e-12 : 1e-10;
  combine_byte = costs.term({device + "combine_byte", "s", 1.5 * byte_seconds, 1.3});
  pack_byte = costs.term({device + "pack_byte", "s", byte_seconds, 1.3});
  pack_block = costs.overhead(device + "pack_block", 5e-9);
}

}  // namespace orrery::model
