
if(ORRERY_TESTS AND ORRERY_EMULATE)
  orrery_test(emulate_test SOURCES emulate_test.cpp LINK orrery_emulate)
  target_compile_definitions(emulate_test PRIVATE ORRERY_EMULATES_STARPU=$<TARGET_EXISTS:emulate-starpu>)
  add_dependencies(emulate_test orrery emulate-mpi emulate-mpp)
  if(TARGET emulate-starpu)
    add_dependencies(emulate_test emulate-starpu)
  endif()
endif()
orrery_test(model_test
  SOURCES advise_test.cpp closed_form_test.cpp folding_test.cpp schedule_test.cpp
  LINK orrery_model)

if(ORRERY_TESTS AND ORRERY_WITH_MPI)
  orrery_test(counts_test SOURCES counts_test.cpp LINK orrery_model orrery_campaign)
  target_compile_definitions(counts_test PRIVATE ORRERY_HAS_STARPU=$<TARGET_EXISTS:orrery-starpu>)
  add_dependencies(counts_test orrery-mpi orrery-proxy)
  if(TARGET orrery-starpu)
    add_dependencies(counts_test orrery-starpu)
  endif()
endif()

if(ORRERY_BENCHMARKS)
  # smpirun loads a program as a module.
  add_library(ring_skeleton MODULE ring_skeleton.cpp)
  orrery_configure(ring_skeleton)
  target_include_directories(ring_skeleton SYSTEM PRIVATE ${SimGrid_INCLUDE_DIR}/smpi)
  target_link_libraries(ring_skeleton PRIVATE SimGrid::SimGrid)

  add_executable(speed_benchmark speed_benchmark.cpp)
  orrery_configure(speed_benchmark)
  target_link_libraries(speed_benchmark PRIVATE orrery_model)
  target_compile_definitions(speed_benchmark PRIVATE
    ORRERY_RING_SKELETON="$<TARGET_FILE:ring_skeleton>")
  add_dependencies(speed_benchmark ring_skeleton)
endif()
