orrery_library(orrery_import
  SOURCES import.cpp force_kernel.cpp log.cpp message_benchmarks.cpp nccl_tests.cpp nsys.cpp
          rocprof.cpp task_bench.cpp
  PUBLIC orrery_scenarios)
orrery_optimise_lightly(orrery_import)
