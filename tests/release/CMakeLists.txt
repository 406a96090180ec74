if(NOT ORRERY_TESTS)
  return()
endif()

# With the release's own header it stands for a binary that was linked then, and with today's for
# a source that is compiled again.
foreach(header released current)
  add_executable(program_with_${header}_header 0.1.0/program.cpp)
  target_link_libraries(program_with_${header}_header PRIVATE orrery_api)
  set_target_properties(program_with_${header}_header PROPERTIES CXX_STANDARD 17)
endforeach()
target_include_directories(program_with_released_header BEFORE PRIVATE 0.1.0/include)

orrery_test(release_test SOURCES release_test.cpp LINK orrery_model nlohmann_json::nlohmann_json)
add_dependencies(release_test orrery orrery-nbody program_with_released_header
                 program_with_current_header)
target_compile_definitions(release_test PRIVATE ORRERY_HAS_MPI=$<BOOL:${ORRERY_WITH_MPI}>)
if(ORRERY_WITH_MPI)
  add_dependencies(release_test orrery-mpi)
endif()
