orrery_library(orrery_import
  SOURCES import.cpp kernel_statistics.cpp log.cpp message_benchmarks.cpp nccl_tests.cpp task_bench.cpp
  PUBLIC orrery_scenarios)
