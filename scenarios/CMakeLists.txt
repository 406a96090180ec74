orrery_require(tomlplusplus libtomlplusplus-dev)
orrery_require_library(orrery_libcsv csv csv.h libcsv-dev)

# What the real programs need, without the file readers.
orrery_library(orrery_workloads
  SOURCES columns.cpp numbers.cpp result.cpp run.cpp scaling.cpp task_graph.cpp
  PUBLIC orrery_support)

orrery_library(orrery_scenarios
  SOURCES append.cpp csv.cpp run_table.cpp scenario.cpp sweep.cpp
  PUBLIC orrery_workloads
  PRIVATE orrery_libcsv tomlplusplus::tomlplusplus)
