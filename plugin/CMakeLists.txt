pkg_check_modules(WIRESHARK IMPORTED_TARGET GLOBAL wireshark>=4.0)
if(NOT WIRESHARK_FOUND)
  message(NOTICE "Skipping the Wireshark plugin: it needs the headers of Wireshark 4.0 or later "
                 "(on Debian: libwireshark-dev, libwiretap-dev and libglib2.0-dev)")
  return()
endif()

add_library(roce_plugin MODULE
  src/analysis_tree.c
  src/cause_tree.c
  src/causes.c
  src/columns.c
  src/conversations.c
  src/dissect.c
  src/end_tree.c
  src/ends.c
  src/finding_tree.c
  src/findings.c
  src/flags.c
  src/flow_graph.c
  src/follow.c
  src/frame.c
  src/graphs.c
  src/header_tree.c
  src/links.c
  src/plugin.c
  src/preferences.c
  src/registry.c
  src/report.c
  src/response_times.c
  src/result.c
  src/session.c
  src/statistics.c
  src/storage_tree.c
  src/text_items.c
  # A link speed is written here as it is on the command line.
  ${PROJECT_SOURCE_DIR}/analyzer/cli/values.c
)
set_target_properties(roce_plugin PROPERTIES OUTPUT_NAME rocescope PREFIX "")
target_include_directories(roce_plugin PRIVATE ${PROJECT_SOURCE_DIR}/analyzer)
target_compile_definitions(roce_plugin PRIVATE ROCE_VERSION="${PROJECT_VERSION}")
target_link_libraries(roce_plugin PRIVATE roce_report PkgConfig::WIRESHARK)

# The differences between versions that src/compat.h cannot find out by itself.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::WIRESHARK)
set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
function(define_if_compiles macro header statement)
  string(MAKE_C_IDENTIFIER "${macro}_IN_${WIRESHARK_VERSION}" compiles)
  check_c_source_compiles("
    #include <epan/packet.h>
    #include <${header}>
    int main(void) { ${statement}; }" ${compiles})
  if(${compiles})
    target_compile_definitions(roce_plugin PRIVATE ${macro})
  endif()
endfunction()
define_if_compiles(HAVE_FILTER_USER_DATA epan/conversation_filter.h
                   "register_conversation_filter(NULL, NULL, NULL, NULL, NULL)")
define_if_compiles(HAVE_FOLLOW_STREAM_COUNT epan/follow.h
                   "register_follow_stream(0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)")
