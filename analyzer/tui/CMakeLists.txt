find_package(Threads REQUIRED)
pkg_check_modules(NCURSESW REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(XXHASH REQUIRED libxxhash)

# draw/ knows the terminal, model/ knows the session, and screens/ shows the one on the other.
add_library(roce_tui STATIC
  src/actions.c
  src/app.c
  src/draw/canvas.c
  src/draw/charts.c
  src/draw/rescue.c
  src/draw/scrolling.c
  src/draw/terminal.c
  src/draw/theme.c
  src/draw/wording.c
  src/keys.c
  src/model/columns.c
  src/model/diagnosis.c
  src/model/episodes.c
  src/model/focus.c
  src/model/history.c
  src/model/jobs.c
  src/model/listing.c
  src/model/fine_history.c
  src/model/sample.c
  src/model/sampler.c
  src/model/shown_jobs.c
  src/model/search.c
  src/prompt.c
  src/screens/causes.c
  src/screens/connection.c
  src/screens/connections.c
  src/screens/ecn.c
  src/screens/figures.c
  src/screens/findings.c
  src/screens/header.c
  src/screens/help.c
  src/screens/jobs.c
  src/screens/ladder.c
  src/screens/latency.c
  src/screens/meters.c
  src/screens/packet.c
  src/screens/pfc.c
  src/screens/plot.c
  src/screens/points.c
  src/screens/sort_menu.c
  src/screens/storage.c
  src/screens/table.c
)
target_include_directories(roce_tui PUBLIC include PRIVATE src ${XXHASH_INCLUDE_DIRS})
target_link_libraries(roce_tui PUBLIC roce_live PRIVATE PkgConfig::NCURSESW Threads::Threads)
