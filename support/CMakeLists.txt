orrery_require(fmt libfmt-dev GLOBAL)
orrery_require(Threads libc6-dev GLOBAL)

orrery_library(orrery_support
  SOURCES cpus.cpp files.cpp installed.cpp process.cpp progress.cpp text.cpp wording.cpp
  PUBLIC fmt::fmt)

orrery_require(nlohmann_json nlohmann-json3-dev GLOBAL)
orrery_library(orrery_timeline
  SOURCES timeline.cpp
  PUBLIC orrery_support
  PRIVATE nlohmann_json::nlohmann_json)
