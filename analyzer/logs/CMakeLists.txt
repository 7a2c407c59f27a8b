add_library(roce_logs STATIC
  src/errors.c
  src/fields.c
  src/lines.c
  src/programs.c
  src/speakers.c
  src/status.c
)
target_include_directories(roce_logs PUBLIC include)
target_link_libraries(roce_logs PUBLIC roce_engine)
