/* The sentence for one occurrence of each kind of finding, made from its facts. */
#ifndef REPORT_WORDING_SENTENCES_H
#define REPORT_WORDING_SENTENCES_H

#include "report/wording.h"

/* Appends as much as fits. */
void roce_say(struct roce_sentence *sentence, const char *format, ...) ROCE_PRINTF(2, 3);

/* The data of a READ request is what it asks for. */
struct roce_phrase roce_resent_text(uint64_t packets, uint64_t bytes);

struct roce_phrase roce_psns_text(uint64_t first, uint64_t count);

/* Goes on from the subject, which says whose traffic it was, up to the full stop. */
typedef void sentence_writer(struct roce_sentence *out, const struct roce_occurrence *occurrence);

/* recovery.c */
sentence_writer roce_say_loss, roce_say_reordering, roce_say_timeout, roce_say_unexplained_resend,
    roce_say_rnr, roce_say_incomplete_resend;
/* The refusals and the wait for them, without a full stop. */
sentence_writer roce_say_refusals;

/* failures.c */
sentence_writer roce_say_retries, roce_say_rnr_exhausted, roce_say_fatal_nak, roce_say_cm_retry,
    roce_say_rejection;

/* conformance.c */
sentence_writer roce_say_icrc, roce_say_pad, roce_say_payload_size, roce_say_reth_length,
    roce_say_opcode_order, roce_say_msn, roce_say_psn_reused;

/* strict.c */
sentence_writer roce_say_breach, roce_say_no_rdma;

/* fabric.c */
sentence_writer roce_say_storm, roce_say_pause, roce_say_pfc_ignored, roce_say_ecn_without_cnp,
    roce_say_congestion, roce_say_qos_peers, roce_say_qos_dcbx, roce_say_qos_link_partners,
    roce_say_low_entropy, roce_say_lossy_class, roce_say_unpaused;
struct roce_phrase roce_class_text(enum roce_qos_field field, unsigned value);

/* capture.c */
sentence_writer roce_say_capture_gap, roce_say_sequence_gap, roce_say_one_direction,
    roce_say_duplicates, roce_say_capture_drops, roce_say_mirror_drops;

/* clock.c */
sentence_writer roce_say_clock_offset, roce_say_clock_order, roce_say_clock_coarse,
    roce_say_clock_step, roce_say_clock_stray, roce_say_short_snaplen;
/* For a time that a bad clock may have made unknown. */
struct roce_text roce_measured_text(int64_t ns);

/* iwarp.c */
sentence_writer roce_say_tcp_retransmission, roce_say_bad_mpa_crc, roce_say_mpa_framing,
    roce_say_terminate, roce_say_stream_gap;

/* storage.c */
sentence_writer roce_say_nvme_error, roce_say_nvme_unanswered, roce_say_slow_target,
    roce_say_slow_network, roce_say_slow_storage, roce_advise_slow_storage;

/* advice.c: whole sentences, that leave out what the facts rule out. */
sentence_writer roce_advise_never_answered, roce_advise_mtu, roce_advise_path_lost,
    roce_advise_dropped_for_icrc, roce_advise_invalid_request, roce_advise_rejection,
    roce_advise_rnr, roce_advise_loss, roce_advise_timeout, roce_advise_reordering,
    roce_advise_sequence_gap, roce_advise_psn_reused, roce_advise_storm, roce_advise_congestion,
    roce_advise_qos_peers, roce_advise_lossy_class, roce_advise_nvme_unanswered,
    roce_advise_acks_lost, roce_advise_cm_retry, roce_advise_unexplained_resend,
    roce_advise_missed_packets, roce_advise_pfc_ignored, roce_advise_link_partners;

/* samples.c */
sentence_writer roce_say_sampled;
sentence_writer roce_say_sampled_nak;
sentence_writer roce_say_switch_drop;

/* sampled_causes.c */
void roce_say_sampled_cause(struct roce_sentence *out, const struct roce_cause *cause);

/* causes.c */
void roce_say_hosts(struct roce_sentence *out, const struct roce_host_list *list);

/* jobs.c */
void roce_say_straggler(struct roce_sentence *out, const struct roce_fabric *fabric,
                        const struct roce_cause *cause);
void roce_advise_straggler(struct roce_sentence *out, const struct roce_cause *cause);
void roce_say_hang(struct roce_sentence *out, const struct roce_fabric *fabric,
                   const struct roce_cause *cause);
void roce_advise_hang(struct roce_sentence *out, const struct roce_cause *cause);
struct roce_sentence roce_job_cost(const struct roce_cause *cause);

#endif
