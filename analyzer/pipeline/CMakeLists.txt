find_package(Threads REQUIRED)

add_library(roce_pipeline STATIC
  src/files.c
  src/gate.c
  src/inputs.c
  src/interfaces.c
  src/pipeline.c
  src/shares.c
  src/threads.c
  src/turns.c
  src/worker.c
)
target_include_directories(roce_pipeline PUBLIC include)
target_link_libraries(roce_pipeline PUBLIC roce_capture roce_engine roce_points Threads::Threads)
