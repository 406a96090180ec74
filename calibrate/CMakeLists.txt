add_subdirectory(campaign)

orrery_require(Ceres libceres-dev CONFIG GLOBAL)

file(READ fit/priors.toml priors)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fit/priors.toml)
configure_file(fit/priors.cpp.in priors.cpp @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/priors.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# What a fit leaves for predictions: corrections and intervals.
orrery_library(orrery_posterior
  SOURCES
    fit/curve.cpp fit/draws.cpp fit/error_scale.cpp fit/hardware_limits.cpp fit/interval.cpp
    fit/limits.cpp fit/other_devices.cpp fit/residuals.cpp fit/sampling.cpp fit/trust.cpp
    posterior/judgement.cpp posterior/posterior.cpp ${CMAKE_CURRENT_BINARY_DIR}/priors.cpp
  PUBLIC orrery_accounting
  PRIVATE Ceres::ceres Eigen3::Eigen tomlplusplus::tomlplusplus)

orrery_library(orrery_fitting
  SOURCES
    fit/algorithm_choice.cpp fit/diagnosis.cpp fit/other_jobs.cpp fit/phase_costs.cpp fit/power.cpp
    fit/condition.cpp fit/fit.cpp fit/identification.cpp fit/least_squares.cpp fit/observations.cpp
    fit/refinement.cpp fit/simulation_pass.cpp fit/structure.cpp fit/validate.cpp fit/weights.cpp
    fit/jobs.cpp metg.cpp
  PUBLIC orrery_posterior
  PRIVATE Ceres::ceres Eigen3::Eigen Threads::Threads)

orrery_library(orrery_planning
  SOURCES plan/beliefs.cpp plan/candidates.cpp plan/plan.cpp
  PUBLIC orrery_posterior
  PRIVATE Eigen3::Eigen)

add_subdirectory(import)
add_subdirectory(infer)
add_subdirectory(scale)
if(ORRERY_TESTS)
  add_subdirectory(learn)
endif()
