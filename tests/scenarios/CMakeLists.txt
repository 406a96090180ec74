if(ORRERY_BENCHMARKS)
  add_executable(run_table_benchmark run_table_benchmark.cpp)
  orrery_configure(run_table_benchmark)
  target_link_libraries(run_table_benchmark PRIVATE orrery_scenarios)
endif()
orrery_test(scenarios_test
  SOURCES application_test.cpp collectives_test.cpp graph_test.cpp run_table_test.cpp
          scenario_test.cpp
  LINK orrery_scenarios)
orrery_test(timings_test SOURCES program_log_test.cpp timing_table_test.cpp LINK orrery_timings)
