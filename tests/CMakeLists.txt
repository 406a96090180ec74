if(ORRERY_TESTS)
  orrery_require(GTest libgtest-dev)
  include(GoogleTest)
  orrery_library(orrery_test_support SOURCES harness.cpp tutorial.cpp
    PUBLIC orrery_support GTest::gtest)
  target_compile_definitions(orrery_test_support PRIVATE
    ORRERY_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ORRERY_BUILD_DIR="${PROJECT_BINARY_DIR}")
endif()

foreach(folder support scenarios platforms nbody real model calibrate record cli package release fuzz)
  add_subdirectory(${folder})
endforeach()
