orrery_library(orrery_questions
  SOURCES advise.cpp compare.cpp consultation.cpp explain.cpp inputs.cpp row_platforms.cpp
          scale.cpp scale_recordings.cpp scaling.cpp session.cpp timing_files.cpp tolerance.cpp
  PUBLIC orrery_infer orrery_planning orrery_scale
  PRIVATE orrery_timings)
orrery_optimise_lightly(orrery_questions)
