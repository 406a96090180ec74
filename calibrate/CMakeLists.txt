add_subdirectory(campaign)

# What a fit leaves for predictions: corrections and intervals.
orrery_library(orrery_posterior
  SOURCES fit/error_scale.cpp fit/interval.cpp fit/limits.cpp fit/residuals.cpp
  PUBLIC orrery_model_file
  PRIVATE Eigen3::Eigen)

orrery_library(orrery_fitting
  SOURCES
    fit/algorithm_choice.cpp fit/other_jobs.cpp fit/phase_costs.cpp
    fit/condition.cpp fit/fit.cpp fit/identification.cpp fit/least_squares.cpp fit/observations.cpp
    fit/refinement.cpp fit/simulation_pass.cpp fit/structure.cpp fit/validate.cpp fit/weights.cpp
    metg.cpp
  PUBLIC orrery_model
  PRIVATE Eigen3::Eigen Threads::Threads)

add_subdirectory(import)
add_subdirectory(infer)
