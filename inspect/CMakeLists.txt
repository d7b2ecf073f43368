# The page becomes a string literal.
file(READ placement_page.html page)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/inspect/placement_page.inc
     CONTENT "R\"html(@page@)html\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS placement_page.html)

sluice_add_layer(
  inspect
  SOURCES
    chrome_trace.cc
    log_summary.cc
    op_table.cc
    pictures.cc
    placement_report.cc
    placement_summary.cc
    profile.cc
    table.cc
  DEPENDS core placer session
  USES nlohmann_json::nlohmann_json
  PRECOMPILE <placer/simple_placer.h>)
