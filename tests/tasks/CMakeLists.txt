orrery_test(tasks_test
  SOURCES graph_test.cpp reader_test.cpp recorder_test.cpp
  LINK orrery_questions nlohmann_json::nlohmann_json)

if(ORRERY_TESTS AND ORRERY_WITH_MPI)
  # The program that is recorded, once for the system's StarPU and once for that of the prefix.
  function(orrery_recorded_starpu_program name starpu)
    add_executable(starpu_program_${name} starpu_program.cpp)
    orrery_configure(starpu_program_${name})
    target_link_libraries(starpu_program_${name} PRIVATE ${starpu} MPI::MPI_C)
    target_compile_definitions(starpu_program_${name} PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
    add_dependencies(tasks_test starpu_program_${name})
  endfunction()

  include(OrreryStarpu)
  orrery_find_starpu(orrery_system_starpu "")
  if(TARGET orrery_system_starpu)
    orrery_recorded_starpu_program(system orrery_system_starpu)
  endif()
  file(GLOB archives ${ORRERY_STARPU_PREFIX}/lib/libstarpu-*.a ${ORRERY_STARPU_PREFIX}/lib/libstarpumpi-*.a)
  if(ORRERY_STARPU_PREFIX AND archives AND TARGET orrery_starpu)
    # scripts/build-starpu makes static libraries, whose calls cannot be intercepted.
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    add_library(shared_starpu SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    target_link_libraries(shared_starpu
      PRIVATE -Wl,--whole-archive ${archives} -Wl,--no-whole-archive orrery_starpu MPI::MPI_C)
    target_compile_options(shared_starpu
      INTERFACE $<TARGET_PROPERTY:orrery_starpu,INTERFACE_COMPILE_OPTIONS>)
    orrery_recorded_starpu_program(prefix shared_starpu)
  endif()
endif()

if(ORRERY_TESTS)
  add_dependencies(tasks_test orrery)
endif()

if(ORRERY_BENCHMARKS)
  add_executable(tasks_benchmark tasks_benchmark.cpp)
  orrery_configure(tasks_benchmark)
  target_link_libraries(tasks_benchmark PRIVATE orrery_platforms)
  target_compile_definitions(tasks_benchmark PRIVATE ORRERY_COMMAND="$<TARGET_FILE:orrery>")
  add_dependencies(tasks_benchmark orrery)
endif()
