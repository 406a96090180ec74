orrery_test(platforms_test
  SOURCES check_test.cpp command_test.cpp edit_test.cpp faults_test.cpp running_costs_test.cpp
  LINK orrery_platforms orrery_network SimGrid::SimGrid)
if(ORRERY_TESTS)
  add_dependencies(platforms_test orrery)
endif()
