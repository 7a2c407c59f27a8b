/*
 * What an occurrence of a finding knows beyond its hosts, count, frames and cost. It is plain data
 * without pointers, so that it can be copied, merged and saved. PSNs are as on the wire.
 */
#ifndef ROCE_ENGINE_FACTS_H
#define ROCE_ENGINE_FACTS_H

#include <stdbool.h>
#include <stdint.h>

#include "dissector/address.h"
#include "dissector/fpdu.h"
#include "dissector/icrc.h"
#include "engine/storage.h"

/* What the capture point saw of the first copy of a packet that was asked for again. */
enum roce_first_copy {
    ROCE_COPY_UNKNOWN, /* it passed before the capture began, or it is not clear which counts */
    ROCE_COPY_MISSING,
    ROCE_COPY_DAMAGED,
    ROCE_COPY_PASSED,
    ROCE_COPY_ANSWERED,      /* it passed, and so did its ACK or reply */
    ROCE_COPY_REPLY_MISSING, /* it passed, and its reply did not */
};
#define ROCE_COPY_KINDS (ROCE_COPY_REPLY_MISSING + 1)

/* How late packets came. */
struct roce_lateness_facts {
    uint32_t depth;  /* the most PSNs by which one was overtaken */
    bool by_message; /* a later message passed an earlier one */
    bool by_flag;    /* and that was a WRITE of a word or two, passing a WRITE of data */
    bool unreliable; /* the transport has no resends */
};

/* Losses, reordering, timeouts and unexplained resends. */
struct roce_resend_facts {
    uint32_t psn;
    enum roce_first_copy copy;
    uint64_t missing;        /* PSNs from `psn` on, where they can be counted */
    uint64_t resent_packets; /* of the whole episode, whose cost another occurrence may carry */
    uint64_t resent_bytes;
    bool recovered;
    bool drew_nak;
    bool answers_unseen;  /* the other direction is not in the capture */
    bool flow_controlled; /* its priority has been paused */
    bool adaptive;        /* its timer backed off, or was shorter than any that is set by hand */
    bool after_rnr;
    bool amid_trimming; /* the capture holds trimmed packets, of whichever hosts */
    bool infiniband;
    struct roce_lateness_facts lateness;
    bool naks_cut;  /* the capture does not tell a NAK from an ACK */
    bool bad_clock; /* nor a timeout from a prompt resend */
};

/* The number of NAKs is the cost's packets. */
struct roce_rnr_facts {
    uint32_t psn;
    int64_t timer_ns; /* that each NAK asked for */
    int64_t waited_ns;
    int8_t allowed; /* the RNR retries that the receiver's CM message granted, or ROCE_UNKNOWN */
    bool by_server; /* so that message was the REP */
    bool needs_no_receive; /* the refused request does not */
    uint8_t opcode;        /* only with that */
};

enum roce_retry_ending {
    ROCE_RETRY_GAVE_UP,
    ROCE_RETRY_STILL_TRYING,
    ROCE_RETRY_UNLIMITED, /* it has resent more often than any retry count allows */
};

struct roce_retry_facts {
    uint32_t psn;
    uint32_t timeouts;
    int64_t timeout_ns; /* their mean */
    int64_t shortest_ns;
    int64_t longest_ns;
    uint64_t answered_psns;
    uint32_t largest_delivered; /* payload */
    uint32_t payload;           /* of the packet at `psn`, or 0 if it never passed */
    enum roce_retry_ending ending;
    uint16_t live_siblings; /* other QPs between the two hosts that were answered meanwhile */
    bool responder_seen;    /* its host sent some RDMA packet to the requester's */
    bool set_up_by_cm;
    bool has_most_retries; /* by that CM exchange */
    bool infiniband;
    bool backs_off;
    bool delivered_by_sibling; /* `largest_delivered` is another QP's */
    bool answers_damaged;      /* the bad ICRCs are those of the responses */
    bool icrc_in_doubt; /* none is good and no mistake is known, so a mirror may be at fault */
};

/* How much the capture holds of a refused request. */
enum roce_request_known {
    ROCE_REQUEST_ABSENT,
    ROCE_REQUEST_OPCODE,
    ROCE_REQUEST_LENGTH, /* and the length of its message up to this packet */
    ROCE_REQUEST_TARGET, /* and its key, address and whole length */
};

struct roce_nak_facts {
    uint32_t psn;
    enum roce_request_known known;
    uint64_t address;
    uint64_t length;
    uint32_t rkey;
    uint8_t opcode;
    uint8_t code; /* of the NAK */
};

/* A connection attempt that was repeated or rejected. */
struct roce_setup_facts {
    struct roce_address rejecter;
    int32_t port; /* or ROCE_UNKNOWN */
    uint16_t reason;
    uint16_t message; /* enum roce_cm_type, unless by_mpa */
    bool by_mpa;
    bool replied;
};

/* An ICRC or an MPA CRC, as one frame has it. Both values are in wire order. */
struct roce_crc_facts {
    uint64_t frame;
    uint32_t seen;
    uint32_t expected;
    enum roce_icrc_mistake mistake;
};

/* A packet that breaks a rule of the transport. */
struct roce_violation_facts {
    uint32_t psn;
    uint32_t payload;
    uint32_t mtu;          /* or 0 */
    uint32_t previous_psn; /* of the request that had spent `psn` */
    uint8_t opcode;
    uint8_t previous_opcode;
    uint8_t pad;
    bool answers_read;
    uint64_t bytes_due; /* by the RETH's length */
};

enum roce_breach {
#define BREACH(rule, name) ROCE_BREACH_##name,
#include "engine/rules.def"
    ROCE_BREACH_COUNT,
};

/* A packet that breaks a strict rule, and the earlier one that it conflicts with, if any. */
struct roce_breach_facts {
    uint64_t seen; /* what these two are depends on the breach */
    uint64_t due;
    uint32_t psn;
    uint32_t other_psn;
    uint8_t what; /* enum roce_breach */
    uint8_t opcode;
    uint8_t syndrome;
    uint8_t other_opcode;
    uint8_t other_syndrome;
};

struct roce_msn_facts {
    uint32_t psn;
    uint32_t msn;
    uint32_t previous_msn;
    uint64_t completed; /* messages between the two */
};

struct roce_pause_facts {
    uint64_t mac;
    uint8_t priority; /* or ROCE_PRIORITY_ALL */
    bool direction_known;
    bool obeyed;    /* traffic stopped for it, and none was seen to defy it */
    bool both_ways; /* it was ignored in whichever direction it pointed */
    uint16_t interface;
    bool bad_clock; /* so a link speed would not help */
    uint64_t quanta;
    int64_t observed_ns;
    int64_t longest_ns; /* pause, run of XOFFs, or time for which a pause was ignored */
    uint64_t run_xoffs; /* in a storm, or in a run that may be one; otherwise 0 */
    int64_t top_speed;  /* at which that run is a storm */
};

/* Times and rates may be ROCE_UNKNOWN. */
struct roce_congestion_facts {
    uint64_t packets;
    uint64_t marks;
    uint64_t cnps;
    int64_t cnp_delay_ns;
    int64_t rate_before_cnp;
    int64_t rate_after_cnp;
    bool only_cnps;       /* the traffic that they answer is not in the capture */
    bool notifies_others; /* the receiver sent no CNP to this host, but did to another */
};

enum roce_qos_field {
    ROCE_QOS_DSCP,
    ROCE_QOS_PCP,
    ROCE_QOS_ECT,
    ROCE_QOS_FIELD_COUNT,
};

/* A QP in another class than its peers. */
struct roce_class_facts {
    enum roce_qos_field field;
    uint8_t value;
    uint8_t others_value;
    uint64_t others; /* senders with that value, or 0 if it is that of the QP's other end */
};

/* The one class in which packets were lost. */
struct roce_lossy_class_facts {
    enum roce_qos_field field;
    uint8_t value;
    uint8_t others_value; /* of the busiest other class */
    uint64_t lossy;       /* senders */
    uint64_t others;      /* senders in all other classes */
    bool paused;          /* its priority has been */
};

enum roce_dcbx_topic {
    ROCE_TOPIC_PFC,
    ROCE_TOPIC_ROCE,
    ROCE_TOPIC_ETS,
};

/* What DCBX announces, against a QP's priority or the link partner's announcement. */
struct roce_dcbx_facts {
    uint64_t mac;
    uint64_t partner_mac;
    enum roce_dcbx_topic topic;
    uint8_t priorities; /* a bit for each */
    uint8_t partner_priorities;
    uint8_t qp_priority;
};

struct roce_entropy_facts {
    uint32_t port_count;
    uint16_t first_port;
};

struct roce_gap_facts {
    bool reliable; /* the transport has ACKs */
    bool capture_drops;
    bool located; /* it is one gap, which begins at `psn` */
    uint32_t psn;
};

/* Duplicates, and what the capture dropped or missed. */
struct roce_share_facts {
    uint64_t out_of; /* the packets of which the count is a part, where that is known */
    bool cut;        /* the capture is of headers only already */
};

struct roce_one_direction_facts {
    uint64_t naks;
    bool iwarp;
};

struct roce_clock_facts {
    int64_t size_ns; /* of the offset, the tick or the leap, which is negative if it is backwards */
    bool mended;     /* the engine was given the frames as they should have been */
};

/* Packets that the capture cut, by what they lack. */
struct roce_cut_facts {
    uint64_t bth;
    uint64_t syndrome; /* of an Acknowledge */
    uint64_t rest;     /* of the extension headers */
};

enum roce_mpa_fault {
    ROCE_MPA_FAULT_MARKER,
    ROCE_MPA_FAULT_HEADER, /* an impossible length or version */
};

struct roce_terminate_facts {
    struct roce_address sender;
    struct roce_terminate reason;
    bool has_reason;
};

struct roce_stream_gap_facts {
    uint64_t missing_bytes;
    uint64_t unfollowed_bytes;
    bool still_searching;
};

/* What the network did while a command was open. */
enum roce_meanwhile {
    ROCE_MEANWHILE_NOTHING,
    ROCE_MEANWHILE_FATAL,
    ROCE_MEANWHILE_RNR,
    ROCE_MEANWHILE_LOSS,
    ROCE_MEANWHILE_PAUSE,
    ROCE_MEANWHILE_CAPTURE_GAP, /* the completion may be among the packets that were missed */
};

struct roce_nvme_facts {
    uint64_t meanwhile_frame;
    int64_t paused_ns;
    enum roce_meanwhile meanwhile;
    uint32_t length;
    int32_t queue; /* negative if not known */
    uint16_t id;
    uint16_t status;
    uint8_t opcode;
    uint8_t fabrics_type;
    bool admin;
    bool has_command; /* otherwise only its ID is known */
    bool completed;
    bool do_not_retry;
};

struct roce_sampled_facts {
    uint32_t least_rate; /* one packet in so many */
    uint32_t most_rate;
    uint32_t agents; /* of sFlow; 0 for a mirror */
    bool is_stated;  /* by those or by the user; otherwise the PSNs tell it */
};

struct roce_drop_facts {
    struct roce_address agent;
    uint32_t input; /* these two are ifIndex values, or 0 */
    uint32_t output;
    uint32_t reason;
    uint32_t psn;
    uint32_t length;
    uint8_t dscp;
};

/* The slow reads, or writes, of one queue whose time went mostly to one side. */
struct roce_tail_facts {
    struct roce_timed_command worst;
    uint64_t commands; /* of their kind, slow or not */
    int64_t usual_ns;
    int64_t side_ns; /* of their time */
    bool near_target;
    bool quick_at_target; /* as a second point shows */
};

/* The finding's kind says which member holds. */
union roce_facts {
    struct roce_resend_facts resend;
    struct roce_rnr_facts rnr;
    struct roce_retry_facts retry;
    struct roce_nak_facts nak;
    struct roce_setup_facts setup;
    struct roce_crc_facts crc;
    struct roce_violation_facts violation;
    struct roce_breach_facts breach;
    struct roce_msn_facts msn;
    struct roce_pause_facts pause;
    struct roce_congestion_facts congestion;
    struct roce_class_facts qos_class;
    struct roce_lossy_class_facts lossy_class;
    struct roce_dcbx_facts dcbx;
    struct roce_entropy_facts entropy;
    struct roce_gap_facts gap;
    struct roce_one_direction_facts one_direction;
    struct roce_share_facts share;
    struct roce_clock_facts clock;
    struct roce_sampled_facts sampled;
    struct roce_drop_facts drop;
    struct roce_cut_facts cut;
    enum roce_mpa_fault mpa_fault;
    struct roce_terminate_facts terminate;
    struct roce_stream_gap_facts stream_gap;
    struct roce_nvme_facts nvme;
    struct roce_tail_facts tail;
};

#endif
