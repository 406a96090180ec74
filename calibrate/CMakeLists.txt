add_subdirectory(campaign)
orrery_library(orrery_fitting
  SOURCES
    condition.cpp fit.cpp least_squares.cpp metg.cpp observations.cpp refinement.cpp
    structure.cpp validate.cpp
  PUBLIC orrery_model
  PRIVATE Eigen3::Eigen Threads::Threads)
add_subdirectory(import)
