orrery_require(fmt libfmt-dev GLOBAL)
orrery_require(Threads libc6-dev GLOBAL)

orrery_library(orrery_support
  SOURCES files.cpp process.cpp progress.cpp text.cpp
  PUBLIC fmt::fmt)
