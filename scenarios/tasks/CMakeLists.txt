orrery_library(orrery_tasks
  SOURCES application.cpp dependencies.cpp fields.cpp folder.cpp graph.cpp owners.cpp plan.cpp
          rec_file.cpp recorded_files.cpp starpu_files.cpp times.cpp
  PUBLIC orrery_recording)
