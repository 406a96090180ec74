orrery_require(ZLIB zlib1g-dev GLOBAL)
orrery_require_library(orrery_libotf2 "otf2;open-trace-format2" otf2/otf2.h libopen-trace-format2-dev)

# All that the recorder needs of this folder.
orrery_library(orrery_recording_writer SOURCES writer.cpp PRIVATE ZLIB::ZLIB)

orrery_library(orrery_recording
  SOURCES application.cpp assembly.cpp folder.cpp loop.cpp matching.cpp otf2.cpp otf2_calls.cpp
          otf2_definitions.cpp reader.cpp recording.cpp streams.cpp threads.cpp time_slices.cpp
  PUBLIC orrery_recording_writer orrery_workloads
  PRIVATE nlohmann_json::nlohmann_json orrery_libotf2 ZLIB::ZLIB)
