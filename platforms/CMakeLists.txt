orrery_require(pugixml libpugixml-dev GLOBAL)

orrery_library(orrery_platforms
  SOURCES cluster_routes.cpp description.cpp drawing.cpp edit.cpp findings.cpp generate.cpp
          loadable.cpp platform.cpp quantity.cpp routing.cpp schema.cpp topology.cpp xml_text.cpp
  PUBLIC orrery_support
  PRIVATE pugixml::pugixml)
