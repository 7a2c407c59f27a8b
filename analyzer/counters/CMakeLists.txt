pkg_check_modules(COUNTERS_LIBRARIES REQUIRED IMPORTED_TARGET jansson)

add_library(roce_counters STATIC
  src/adapters.c
  src/book.c
  src/dates.c
  src/differences.c
  src/json.c
  src/lines.c
  src/machines.c
  src/names.c
  src/paths.c
  src/surroundings.c
  src/text.c
)
target_include_directories(roce_counters PUBLIC include)
target_link_libraries(roce_counters PUBLIC roce_fabric PRIVATE PkgConfig::COUNTERS_LIBRARIES m)
