cmake_minimum_required(VERSION 3.25)
project(Orrery VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Predicts how a job runs on nodes that you do not have")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(ORRERY_TESTS "Build the tests" OFF)
option(ORRERY_BENCHMARKS "Build the benchmarks" OFF)
option(ORRERY_WERROR "Treat warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(OrreryTargets)
include(OrreryGpu)
include(OrreryOpenmpTarget)

add_subdirectory(support)

add_subdirectory(scenarios)

add_subdirectory(platforms)

add_subdirectory(nbody)

add_subdirectory(real)

add_subdirectory(model)

add_subdirectory(calibrate)

add_subdirectory(cli)

if(ORRERY_TESTS OR ORRERY_BENCHMARKS)
  enable_testing()
  add_subdirectory(tests)
endif()
