#pragma once

#include <string>
#include <vector>

#include "model/costs/cost_model.hpp"

namespace orrery::model::emulate {

/// What stock smpirun needs to run any MPI program on a calibrated network.
struct SmpiSetup {
  std::string platform_xml;
  std::string hosts;
  std::vector<std::string> options;
};

/// SMPI can only scale a latency, so the fitted overhead is exact on the route between the first
/// and the last node, and in proportion on the others.
SmpiSetup smpi_setup(CostModel model, const platforms::Platform& platform, long nodes,
                     long ranks_per_node, scenarios::Library library);

}  // namespace orrery::model::emulate
