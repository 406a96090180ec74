# Debian 12 has Vega only as separate modules, so the ones that the page needs are joined here.
find_path(ORRERY_VEGA_DIR vega-view.min.js PATH_SUFFIXES share/javascript/vega
          PATHS /usr DOC "The folder with Vega 5's modules, such as vega-view.min.js")
set(vega_script ${CMAKE_CURRENT_BINARY_DIR}/vega.js)
file(WRITE ${vega_script}.new "")
if(ORRERY_VEGA_DIR)
  foreach(module canvas dataflow encode event-selector expression format functions loader parser
          runtime scale scenegraph selection statistics time transforms util view view-transforms)
    file(READ ${ORRERY_VEGA_DIR}/vega-${module}.min.js source)
    file(APPEND ${vega_script}.new
         "vegaModules['vega-${module}'] = (module, exports, require) => {\n${source}\n};\n")
  endforeach()
else()
  message(STATUS "Vega is missing, so `orrery report` will not work: install libjs-vega")
endif()
file(COPY_FILE ${vega_script}.new ${vega_script} ONLY_IF_DIFFERENT)

# As string literals they would pass the length that compilers must accept.
set(embedded ${CMAKE_CURRENT_SOURCE_DIR}/page.html ${CMAKE_CURRENT_SOURCE_DIR}/page.js ${vega_script})
orrery_library(orrery_report_files SOURCES embedded.cpp)
target_compile_definitions(orrery_report_files PRIVATE
  ORRERY_REPORT_DIR="${CMAKE_CURRENT_SOURCE_DIR}" ORRERY_VEGA_JS="${vega_script}")
set_source_files_properties(embedded.cpp PROPERTIES OBJECT_DEPENDS "${embedded}")
# A compiler cache does not see the files that the assembler includes.
set_target_properties(orrery_report_files PROPERTIES CXX_COMPILER_LAUNCHER "")
