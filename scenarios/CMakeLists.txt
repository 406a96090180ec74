orrery_require(tomlplusplus libtomlplusplus-dev)
orrery_require_library(orrery_libcsv csv csv.h libcsv-dev)

# What the real programs need, without the file readers.
orrery_library(orrery_workloads
  SOURCES
    arguments.cpp result.cpp run.cpp table/columns.cpp table/numbers.cpp table/scaling.cpp
    forms/form.cpp forms/layout.cpp forms/owner_computes.cpp forms/task_flow.cpp
    collectives/algorithms.cpp collectives/butterflies.cpp collectives/by_node.cpp
    collectives/shifts.cpp collectives/trees.cpp
    applications/application.cpp applications/cholesky.cpp applications/collectives.cpp
    applications/probes.cpp
    applications/nbody/flow.cpp applications/nbody/force_kernel.cpp applications/nbody/kernels.cpp
    applications/nbody/nbody.cpp applications/nbody/program.cpp
    applications/taskgraph/flow.cpp applications/taskgraph/task_graph.cpp
    applications/taskgraph/taskgraph.cpp
  PUBLIC orrery_support)

file(READ collectives/rules.toml shipped_rules)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS collectives/rules.toml)
configure_file(collectives/shipped_rules.cpp.in shipped_rules.cpp @ONLY)

orrery_library(orrery_scenarios
  SOURCES collectives/rules.cpp ${CMAKE_CURRENT_BINARY_DIR}/shipped_rules.cpp
          table/append.cpp table/csv.cpp table/run_table.cpp table/scenario.cpp table/sweep.cpp
          table/toml.cpp
  PUBLIC orrery_workloads
  PRIVATE orrery_libcsv tomlplusplus::tomlplusplus)
