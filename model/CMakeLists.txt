orrery_require(SimGrid libsimgrid-dev)

orrery_library(orrery_network
  SOURCES network.cpp
  PUBLIC orrery_platforms
  PRIVATE SimGrid::SimGrid)

orrery_library(orrery_simulation
  SOURCES
    cost_model.cpp execute.cpp folding.cpp job.cpp kernel_costs.cpp noise.cpp parameters.cpp
    placement.cpp schedule.cpp simulate.cpp tally.cpp transfer_costs.cpp
    mpi/exchange.cpp mpi/graphs.cpp mpi/nbody.cpp mpi/probes.cpp
    mpp/graphs.cpp mpp/head.cpp mpp/nbody.cpp
    starpu/graphs.cpp starpu/nbody.cpp starpu/ranks.cpp
  PUBLIC orrery_network orrery_workloads orrery_timeline)

orrery_require(Eigen3 libeigen3-dev CONFIG GLOBAL)

orrery_library(orrery_model
  SOURCES advise.cpp batch.cpp explain.cpp model.cpp predict.cpp residuals.cpp spread.cpp
  PUBLIC orrery_simulation orrery_scenarios
  PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)

add_subdirectory(emulate)
