pkg_check_modules(XXHASH REQUIRED libxxhash)

add_library(roce_engine STATIC
  src/engine.c
  src/eviction.c
  src/fabric/dcbx_log.c
  src/fabric/duplicates.c
  src/fabric/ecn.c
  src/fabric/mirror.c
  src/fabric/paused_traffic.c
  src/fabric/pauses.c
  src/findings/conformance.c
  src/findings/episodes.c
  src/findings/failures.c
  src/findings/flow_control.c
  src/findings/integrity.c
  src/findings/ledger.c
  src/findings/qos.c
  src/findings/summary.c
  src/findings/survey.c
  src/findings/trust.c
  src/findings/types.c
  src/half.c
  src/hosts.c
  src/iwarp/connection.c
  src/iwarp/findings.c
  src/iwarp/framing.c
  src/iwarp/handshake.c
  src/iwarp/messages.c
  src/iwarp/search.c
  src/iwarp/sequence.c
  src/pair/backlog.c
  src/pair/candidates.c
  src/pair/pairing.c
  src/pair/reuse.c
  src/pair/setup.c
  src/steady.c
  src/store/numbering.c
  src/store/samples.c
  src/store/slab.c
  src/store/table.c
  src/track/completion.c
  src/track/holes.c
  src/track/recovery.c
  src/track/requests.c
  src/track/responses.c
  src/track/window.c
  src/transport.c
  src/view/metrics.c
  src/view/names.c
  src/view/snapshot.c
  src/view/units.c
  src/view/view.c
)
target_include_directories(roce_engine PUBLIC include PRIVATE src ${XXHASH_INCLUDE_DIRS})
target_link_libraries(roce_engine PUBLIC roce_dissector)
