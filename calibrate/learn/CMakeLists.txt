orrery_library(orrery_learning
  SOURCES curve_cases.cpp described_cases.cpp learn.cpp
  PUBLIC orrery_fitting
  PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)

add_executable(learn_priors main.cpp)
orrery_configure(learn_priors)
orrery_optimise_lightly(learn_priors)
target_link_libraries(learn_priors PRIVATE orrery_learning CLI11::CLI11 fmt::fmt)
target_compile_definitions(learn_priors PRIVATE ORRERY_COMMAND="$<TARGET_FILE:orrery>")
add_dependencies(learn_priors orrery)
