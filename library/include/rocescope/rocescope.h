/*
 * librocescope: decodes RDMA traffic and analyses it as `rocescope report` does.
 *
 * Whatever this header declares stays as it is while the soname is librocescope.so.0. Functions,
 * names, enumerators and members at the ends of sized structs may be added.
 *
 * A sized struct begins with `size`, which the caller sets to its sizeof. Zero is the default of
 * every other member. A library that is newer than the caller takes the missing members as zero,
 * and an older one refuses the struct only if a member that it does not know is set.
 *
 * Analyses share nothing, so each thread may have its own. Calls on one analysis, or on its packet
 * or records, must not overlap.
 */
#ifndef ROCESCOPE_ROCESCOPE_H
#define ROCESCOPE_ROCESCOPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct roce_analysis;
struct roce_pkt;    /* a decoded frame, and the verdict on it */
struct roce_record; /* an object of the JSON report */

/* What functions that return a number give instead of one. No real value is negative. */
enum {
    ROCE_NO_VALUE = -1,     /* the packet has none, or the capture does not tell */
    ROCE_NO_SUCH_NAME = -2, /* nothing of this name and type exists */
};

enum roce_error_code {
    ROCE_ERROR_USAGE = 1, /* a wrong argument, or a call out of turn */
    ROCE_ERROR_MEMORY = 2,
    ROCE_ERROR_INPUT = 3, /* a file or the filter cannot be used */
    ROCE_ERROR_OUTPUT = 4,
    ROCE_ERROR_INCOMPLETE = 5, /* there are results, but they do not cover all of the input */
};

/* Filled when a call fails, unless it is given as NULL. This struct never grows. */
struct roce_error {
    int code;           /* enum roce_error_code */
    char message[1020]; /* one line of UTF-8, safe to show on a terminal */
};

/* Of the library that is loaded, such as "0.1.0". */
const char *roce_version(void);

/* Does nothing, and need not be called: a file that shrinks always ends as a damaged one. */
void roce_catch_truncation(void);

/* Running an analysis */

/* Sized. Each member is the option of `rocescope report` that is named beside it. */
struct roce_analysis_options {
    size_t size;
    const char *filter;         /* --filter; only for files */
    const char *ignore;         /* --ignore: "low-entropy,packet-loss:after-tap" */
    const int8_t *dscp_to_prio; /* --dscp-priority: 64 priorities, -1 where none is given */
    const uint16_t *udp_ports;  /* --udp-port */
    size_t udp_port_count;
    uint32_t max_connections;   /* --max-connections */
    uint32_t skip_crc;          /* --no-icrc, unless 0 */
    uint64_t link_speed_bps;    /* --link-speed */
    uint64_t min_timeout_ns;    /* --min-timeout */
    uint64_t pause_reaction_ns; /* --pause-reaction */
    uint64_t storm_ns;          /* --storm-time */
    uint64_t threads;           /* --threads, for roce_analysis_finish(); 0 and 1 start none */
};

/* Sized. */
struct roce_raw_frame {
    size_t size;
    const void *data;
    uint32_t captured_length;
    uint32_t wire_length; /* 0: the captured length */
    uint32_t link_type;   /* a LINKTYPE_ number of capture files; 0: Ethernet */
    uint32_t interface;   /* below 1024 */
    int64_t time_ns;      /* since 1970, and below 2^62 */
    uint64_t number;      /* 0: one more than that of the frame before, from 1 */
    uint64_t drops;       /* how many frames the capture is found to have lost since that one */
};

/*
 * Both return NULL on failure. `options` may be NULL, and no argument need outlive the call. The
 * first is for pcap and pcapng files, plain or compressed, which are merged by time; "-" is
 * standard input. The second is for frames of your own.
 */
struct roce_analysis *roce_analysis_open(const char *const *paths, size_t count,
                                         const struct roce_analysis_options *options,
                                         struct roce_error *error);
struct roce_analysis *roce_analysis_new(const struct roce_analysis_options *options,
                                        struct roce_error *error);

/* Also ends its packet and records. Takes NULL. */
void roce_analysis_free(struct roce_analysis *analysis);

/*
 * Analyses the next frame of the files. NULL when there is none; roce_analysis_finish() then says
 * whether they were whole. The packet is valid until the next one, or until the analysis finishes.
 */
struct roce_pkt *roce_analysis_next(struct roce_analysis *analysis);

/* The same for a frame of your own, whose bytes the packet refers to. NULL on failure. */
struct roce_pkt *roce_analysis_feed(struct roce_analysis *analysis,
                                    const struct roce_raw_frame *frame, struct roce_error *error);

/*
 * Analyses what is left of the files, much faster than roce_analysis_next() does, and concludes.
 * There are results if this returns true, or fails with ROCE_ERROR_INCOMPLETE, as it does for a
 * file that is cut short. Any threads that it starts take no signals, and end before it returns.
 */
bool roce_analysis_finish(struct roce_analysis *analysis, struct roce_error *error);

/* Packets. Text is valid for as long as the packet, unless a shorter time is stated. */

enum roce_pkt_kind {
    ROCE_PKT_OTHER = 0,
    ROCE_PKT_TRANSPORT = 1, /* InfiniBand's transport: RoCEv1, RoCEv2 or InfiniBand itself */
    ROCE_PKT_IWARP = 2,
    ROCE_PKT_PAUSE = 3, /* PFC or 802.3x */
    ROCE_PKT_LLDP = 4,
};

enum roce_pkt_nak {
    ROCE_PKT_NAK_NONE = 0,
    ROCE_PKT_NAK_SEQUENCE = 1,
    ROCE_PKT_NAK_RNR = 2,
    ROCE_PKT_NAK_INVALID_REQUEST = 3,
    ROCE_PKT_NAK_REMOTE_ACCESS = 4,
    ROCE_PKT_NAK_REMOTE_OPERATION = 5,
    ROCE_PKT_NAK_INVALID_RD_REQUEST = 6,
    ROCE_PKT_NAK_RESERVED = 7,
};

/* Its `size` is the library's. */
const struct roce_raw_frame *roce_pkt_frame(const struct roce_pkt *pkt);

enum roce_pkt_kind roce_pkt_kind(const struct roce_pkt *pkt);
enum roce_pkt_nak roce_pkt_nak(const struct roce_pkt *pkt);

/* "sequence error", "receiver not ready" and so on, for people. Never NULL, and valid for ever. */
const char *roce_pkt_nak_name(enum roce_pkt_nak nak);

/* An IP address, a GID or "lid:N", as in the report. NULL if the packet has none. */
const char *roce_pkt_source(struct roce_pkt *pkt);
const char *roce_pkt_destination(struct roce_pkt *pkt);

/* ROCE_NO_VALUE unless the kind is TRANSPORT. RC's source QP is known once both ends are paired. */
int32_t roce_pkt_source_qp(const struct roce_pkt *pkt);
int32_t roce_pkt_dest_qp(const struct roce_pkt *pkt);
int32_t roce_pkt_psn(const struct roce_pkt *pkt);
int32_t roce_pkt_opcode(const struct roce_pkt *pkt);

/*
 * A field by its filter name, such as "roce.reth.va". `index` counts from 0 among those of that
 * name, for an iWARP segment may hold several FPDUs. All three return 0, ROCE_NO_VALUE or
 * ROCE_NO_SUCH_NAME, and store only on 0. Addresses and text are no numbers, though MACs are. The
 * text is for people, and valid until the next call for text. The bytes are those of the frame that
 * the field lies in.
 */
int roce_pkt_field_number(struct roce_pkt *pkt, const char *name, size_t index, uint64_t *number);
int roce_pkt_field_text(struct roce_pkt *pkt, const char *name, size_t index, const char **text);
int roce_pkt_field_bytes(struct roce_pkt *pkt, const char *name, size_t index,
                         const uint8_t **bytes, size_t *length);

/*
 * What was known when the packet passed, by the names in the `verdict` of `rocescope dump --format
 * json`: 1 or 0 for a flag such as "retransmission", or a number such as "latency_ns".
 */
int64_t roce_pkt_verdict(const struct roce_pkt *pkt, const char *name);

/* What the packet does to the verdict's "related_frame", such as "resends"; or NULL. */
const char *roce_pkt_relation(const struct roce_pkt *pkt);

/* Results, once the analysis has finished */

/* The JSON report without its connections, valid as long as the analysis. NULL without results. */
const struct roce_record *roce_analysis_summary(const struct roce_analysis *analysis);

/*
 * What to fix, worst first: the items of the summary's "causes", and valid as long as it. All that
 * was analysed is taken for one capture point. NULL beyond the last, and without results.
 */
size_t roce_analysis_cause_count(const struct roce_analysis *analysis);
const struct roce_record *roce_analysis_cause(const struct roce_analysis *analysis, size_t index);

/* The summary's findings that the cause with this index explains, worst first; then NULL. */
const struct roce_record *roce_analysis_explained(const struct roce_analysis *analysis,
                                                  size_t cause, size_t index);

size_t roce_analysis_connection_count(const struct roce_analysis *analysis);

/* From 0, in the order of their ids. Valid until the next call of this. NULL on failure. */
const struct roce_record *roce_analysis_connection(struct roce_analysis *analysis, size_t index,
                                                   struct roce_error *error);

/* Writes and flushes the whole report. `format` is "text" or "json". */
bool roce_analysis_report(struct roce_analysis *analysis, const char *format, FILE *file,
                          struct roce_error *error);

/*
 * A path is keys and array indexes with dots between them, such as "totals.timeouts" or
 * "ends.0.ack_latency.p99_ns"; "" is the record itself. Whatever is null, or lies within null, has
 * no value, and so has everything in a record that is NULL. Booleans are 1 and 0. Text and items
 * are NULL where there are none, and are valid as long as their record.
 */
int64_t roce_record_number(const struct roce_record *record, const char *path);
const char *roce_record_text(const struct roce_record *record, const char *path);

/* Also reads the numbers that have a fraction, such as "nvme.0.mean_depth". */
double roce_record_real(const struct roce_record *record, const char *path);

/* The items of an array, such as "findings". */
size_t roce_record_count(const struct roce_record *record, const char *path);
const struct roce_record *roce_record_item(const struct roce_record *record, const char *path,
                                           size_t index);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
