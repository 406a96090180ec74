orrery_require(SimGrid libsimgrid-dev)

orrery_library(orrery_network
  SOURCES network.cpp
  PUBLIC orrery_platforms
  PRIVATE SimGrid::SimGrid)
