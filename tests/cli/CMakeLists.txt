if(ORRERY_TESTS)
  orrery_test(cli_test SOURCES questions_test.cpp report_test.cpp LINK nlohmann_json::nlohmann_json)
  add_dependencies(cli_test orrery)
endif()
