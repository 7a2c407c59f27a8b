add_library(roce_live STATIC
  src/echoes.c
  src/feed.c
  src/interfaces.c
  src/points.c
  src/recent.c
  src/recording.c
  src/replay.c
  src/session.c
  src/view.c
  src/view_points.c
)
target_include_directories(roce_live PUBLIC include)
target_compile_definitions(roce_live PRIVATE ROCE_VERSION="${PROJECT_VERSION}")
target_link_libraries(roce_live PUBLIC roce_capture roce_report PRIVATE roce_clock)
