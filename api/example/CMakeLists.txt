cmake_minimum_required(VERSION 3.16)
project(scaling CXX)

find_package(Orrery 0.1 REQUIRED)

add_executable(scaling scaling.cpp)
target_link_libraries(scaling PRIVATE Orrery::Orrery)
