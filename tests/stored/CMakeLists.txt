orrery_test(stored_test SOURCES stored_test.cpp
  LINK orrery_accounting orrery_recording orrery_nbody_program nlohmann_json::nlohmann_json)
if(ORRERY_TESTS)
  add_dependencies(stored_test orrery)
endif()
