# The page, with its style, its scripts and the layout library, becomes one string literal.
set(scripts format.js graph.js drawing.js panel.js main.js)
file(GLOB page_sources placement/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_sources} ${SLUICE_DAGRE})
file(READ ${SLUICE_DAGRE} dagre)
file(READ placement/page/page.css style)
set(script "")
foreach(name IN LISTS scripts)
  file(READ placement/page/${name} text)
  string(APPEND script "${text}\n")
endforeach()
file(READ placement/page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/inspect/placement_page.inc
     CONTENT "R\"html(@page@)html\"\n" @ONLY)

sluice_add_layer(
  inspect
  SOURCES
    devices.cc
    inspection.cc
    inspection_json.cc
    lint/facts.cc
    lint/loss_rules.cc
    lint/report.cc
    lint/state_rules.cc
    lint/structure_rules.cc
    lint/support_rules.cc
    op_table.cc
    outline/of_graph.cc
    outline/of_listing.cc
    outline/outline.cc
    outline/roles.cc
    placement/log_crossings.cc
    placement/log_summary.cc
    placement/logged_placement.cc
    placement/name_search.cc
    placement/pictures.cc
    placement/placed.cc
    placement/placed_graph.cc
    placement/placement_report.cc
    placement/placement_summary.cc
    quantized_tables.cc
    summary/flops.cc
    summary/report.cc
    summary/run_command.cc
    summary/summary.cc
    summaries_of_step.cc
    summary_writer.cc
    table.cc
    timing/chrome_trace.cc
    timing/critical_path.cc
    timing/time_plan.cc
    timing/tracer.cc
  DEPENDS core storage ops placer session importers
  USES nlohmann_json::nlohmann_json Sluice::re2
  PRECOMPILE <placer/simple_placer.h>)
