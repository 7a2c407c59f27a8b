# The types that the engine shares with its users.
add_library(roce_engine_types INTERFACE)
target_include_directories(roce_engine_types INTERFACE include)
target_link_libraries(roce_engine_types INTERFACE roce_dissector)

# One layer is one folder and one target. It sees the include/ folders of the layers that it names,
# and no others. It may name only those above it in this file, so includes run one way.
function(roce_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;SHOWS;USES")
  get_filename_component(name ${folder} NAME)
  foreach(earlier ${layer_SHOWS} ${layer_USES})
    if(NOT TARGET ${earlier})
      message(FATAL_ERROR "${folder} may not use ${earlier}, which comes after it")
    endif()
  endforeach()
  list(TRANSFORM layer_SOURCES PREPEND ${folder}/)
  add_library(roce_${name} STATIC ${layer_SOURCES})
  target_include_directories(roce_${name} PUBLIC ${folder}/include)
  target_link_libraries(roce_${name} PUBLIC ${layer_SHOWS} PRIVATE ${layer_USES})
endfunction()

roce_layer(store SHOWS roce_engine_types
  SOURCES histogram.c others.c samples.c slab.c table.c top_k.c)
roce_layer(link SHOWS roce_store
  SOURCES agents.c dcbx.c links.c mirror.c pauses.c probe.c timeline.c)
roce_layer(core SHOWS roce_link
  SOURCES finding_types.c half.c occurrence.c paused.c progress.c rule_table.c step.c)
roce_layer(transport/rc SHOWS roce_core
  SOURCES backlog.c completion.c conformance.c fast.c fetch.c holes.c lateness.c mtu.c originals.c
          rc.c recovery.c repeats.c requests.c responses.c reuse.c rounds.c siblings.c silence.c
          suspect.c window.c)
roce_layer(transport/ud SHOWS roce_core
  SOURCES ud.c)
roce_layer(transport/iwarp SHOWS roce_core
  SOURCES findings.c framing.c handshake.c held.c iwarp.c messages.c search.c sequence.c)
roce_layer(upper/storage SHOWS roce_core
  SOURCES layer.c queue.c split.c tail.c times.c view.c)
roce_layer(upper/nvme SHOWS roce_storage
  SOURCES findings.c nvme.c)
roce_layer(upper/files SHOWS roce_storage
  SOURCES files.c)
roce_layer(upper/nccl SHOWS roce_core
  SOURCES bursts.c nccl.c view.c)
roce_layer(upper SHOWS roce_core USES roce_files roce_nccl roce_nvme
  SOURCES upper.c)
roce_layer(strict SHOWS roce_core USES roce_rc
  SOURCES audit.c breaches.c debts.c headers.c ledger.c requester.c responder.c)
roce_layer(rules SHOWS roce_core
  SOURCES classes.c episodes.c failures.c flow_control.c integrity.c qos.c review.c samples.c
          trust.c)
roce_layer(flow SHOWS roce_core USES roce_rc roce_ud roce_iwarp roce_upper roce_strict roce_rules
  SOURCES candidates.c cm.c copies.c ecn.c flows.c halves.c lookahead.c notes.c packet.c
          pairing.c pairs.c prepare.c prepare_fast.c reuse.c run.c samples.c tcp.c trail.c)
roce_layer(result SHOWS roce_flow USES roce_upper roce_rules
  SOURCES deliver.c digests.c estimates.c eviction.c finding_table.c findings.c listing.c metrics.c
          names.c numbering.c snapshot.c sums.c view.c withhold.c)

add_library(roce_engine STATIC api/batch.c api/engine.c api/samples.c)
target_link_libraries(roce_engine PUBLIC roce_engine_types PRIVATE roce_result roce_rules roce_strict)
