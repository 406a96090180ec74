orrery_library(orrery_questions
  SOURCES advise.cpp compare.cpp consumption.cpp explain.cpp inventory.cpp memory.cpp predict.cpp
          replay.cpp screening.cpp scaling.cpp timings_alone.cpp
  PUBLIC orrery_posterior orrery_replay
  PRIVATE nlohmann_json::nlohmann_json)
