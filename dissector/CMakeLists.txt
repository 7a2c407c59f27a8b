pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

add_library(roce_dissector STATIC
  src/address.c
  src/cm.c
  src/dcbx.c
  src/decode.c
  src/fields/resolve.c
  src/fields/table.c
  src/fields/text.c
  src/fields/value_names.c
  src/fields/walk.c
  src/fields/walk_iwarp.c
  src/icrc.c
  src/icrc_mistakes.c
  src/identity.c
  src/infiniband.c
  src/iwarp/mpa.c
  src/iwarp/rdmap.c
  src/iwarp/segment.c
  src/iwarp/terminate.c
  src/link.c
  src/lldp.c
  src/mirror.c
  src/mpls.c
  src/names.c
  src/opcode.c
  src/pause.c
  src/redact.c
  src/scrutiny.c
  src/sflow/names.c
  src/sflow/sflow.c
  src/transport.c
  src/tunnel.c
  src/unusual_udp.c
  src/upper/nccl.c
  src/upper/nvme.c
  src/upper/nvme_names.c
  src/upper/recognise.c
  src/upper/rpc.c
  src/upper/smb.c
  src/upper/storage_names.c
  src/vcrc.c)
target_include_directories(roce_dissector PUBLIC include PRIVATE src)
target_link_libraries(roce_dissector PUBLIC roce_base PRIVATE PkgConfig::ISAL)
