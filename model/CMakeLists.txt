orrery_require(SimGrid libsimgrid-dev)

orrery_library(orrery_network
  SOURCES network/network.cpp
  PUBLIC orrery_platforms
  PRIVATE SimGrid::SimGrid)

orrery_library(orrery_simulation
  SOURCES
    costs/cost_model.cpp schedule/execute.cpp simulation/folding.cpp schedule/job.cpp costs/kernel_costs.cpp costs/noise.cpp costs/parameters.cpp
    schedule/placement.cpp schedule/schedule.cpp simulation/simulate.cpp schedule/critical_path.cpp costs/transfer_costs.cpp
    mpi/exchange.cpp mpi/graphs.cpp mpi/nbody.cpp mpi/probes.cpp
    mpp/graphs.cpp mpp/head.cpp mpp/nbody.cpp
    starpu/graphs.cpp starpu/nbody.cpp starpu/ranks.cpp
  PUBLIC orrery_network orrery_workloads orrery_timeline)

orrery_require(Eigen3 libeigen3-dev CONFIG GLOBAL)

orrery_library(orrery_model_file
  SOURCES model.cpp
  PUBLIC orrery_simulation orrery_scenarios
  PRIVATE nlohmann_json::nlohmann_json)

orrery_library(orrery_model
  SOURCES questions/advise.cpp questions/explain.cpp questions/predict.cpp simulation/batch.cpp
  PUBLIC orrery_posterior
  PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(emulate)
