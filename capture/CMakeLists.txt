find_package(Threads REQUIRED)
pkg_check_modules(CAPTURE_LIBRARIES REQUIRED IMPORTED_TARGET libpcap zlib libzstd liblz4)

add_library(roce_capture STATIC
  src/backlog.c
  src/batch.c
  src/chunk.c
  src/datagrams.c
  src/decompress.c
  src/device.c
  src/existing.c
  src/fanout.c
  src/filter.c
  src/foreign.c
  src/input.c
  src/interfaces.c
  src/live.c
  src/merge.c
  src/output.c
  src/read_pcap.c
  src/read_pcapng.c
  src/reader.c
  src/source.c
  src/tap.c
  src/tap_open.c
  src/timestamp.c
  src/window.c
  src/writer.c
)
target_include_directories(roce_capture PUBLIC include)
target_link_libraries(roce_capture PUBLIC roce_base
                      PRIVATE PkgConfig::CAPTURE_LIBRARIES Threads::Threads)
