/* The kinds of finding. docs/findings.md follows it, and a test keeps the two in step. */
#include <string.h>

#include "engine/rules.h"

#define ERROR   ROCE_SEVERITY_ERROR
#define WARNING ROCE_SEVERITY_WARNING
#define INFO    ROCE_SEVERITY_INFO

#define ORDER   ROCE_NEEDS_ORDER
#define ALL     ROCE_NEEDS_ALL
#define SAMPLES ROCE_NEEDS_SAMPLES

#define RETRY_STATUS 12, "IBV_WC_RETRY_EXC_ERR"

const struct roce_finding_type roce_finding_types[ROCE_FINDING_KIND_COUNT] = {
    [ROCE_FINDING_NO_RDMA] = {"no-rdma", NULL, ERROR, 0, NULL, SAMPLES},
#define RULE(name, id, party, needs)                                                               \
    [ROCE_FINDING_##name] = {"protocol-violation",                                                 \
                             id,                                                                   \
                             ERROR,                                                                \
                             0,                                                                    \
                             NULL,                                                                 \
                             ROCE_PREMISE_##needs < ROCE_PREMISE_ORDER ? ALL : ORDER},
#include "engine/rules.def"
    [ROCE_FINDING_NEVER_ANSWERED] = {"retry-exceeded", "never-answered", ERROR, RETRY_STATUS,
                                     ORDER},
    [ROCE_FINDING_MTU_BLACK_HOLE] = {"retry-exceeded", "mtu", ERROR, RETRY_STATUS, ORDER},
    [ROCE_FINDING_PATH_LOST] = {"retry-exceeded", "path-lost", ERROR, RETRY_STATUS, ORDER},
    [ROCE_FINDING_ACKS_LOST] = {"retry-exceeded", "acks-lost", ERROR, RETRY_STATUS, ORDER},
    [ROCE_FINDING_DROPPED_FOR_ICRC] = {"retry-exceeded", "bad-icrc", ERROR, RETRY_STATUS, ORDER},
    [ROCE_FINDING_INCOMPLETE_RESEND] = {"protocol-violation", "incomplete-resend", ERROR, 0, NULL,
                                        ORDER},
    [ROCE_FINDING_INVALID_REQUEST] = {"fatal-nak", "invalid-request", ERROR, 9,
                                      "IBV_WC_REM_INV_REQ_ERR", SAMPLES},
    [ROCE_FINDING_REMOTE_ACCESS] = {"fatal-nak", "remote-access", ERROR, 10,
                                    "IBV_WC_REM_ACCESS_ERR", SAMPLES},
    [ROCE_FINDING_REMOTE_OPERATION] = {"fatal-nak", "remote-operation", ERROR, 11,
                                       "IBV_WC_REM_OP_ERR", SAMPLES},
    [ROCE_FINDING_RNR_EXHAUSTED] = {"rnr-stall", "exhausted", ERROR, 13, "IBV_WC_RNR_RETRY_EXC_ERR",
                                    ORDER},
    [ROCE_FINDING_PFC_STORM] = {"pfc-storm", NULL, ERROR, 0, NULL, ORDER},
    [ROCE_FINDING_CM_REJECTED] = {"cm-rejected", NULL, WARNING, 0, NULL, ALL},
    [ROCE_FINDING_ICRC_MISCOMPUTED] = {"bad-icrc", "miscomputed", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_ICRC_CORRUPTED] = {"bad-icrc", "corrupted", WARNING, 0, NULL, ALL},
    [ROCE_FINDING_ICRC_UNEXPLAINED] = {"bad-icrc", NULL, WARNING, 0, NULL, ALL},
    [ROCE_FINDING_OPCODE_ORDER] = {"protocol-violation", "opcode-order", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_PAYLOAD_SIZE] = {"protocol-violation", "payload-size", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_RETH_LENGTH] = {"protocol-violation", "reth-length", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_PAD] = {"protocol-violation", "pad", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_MSN] = {"protocol-violation", "msn", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_PSN_REUSED] = {"protocol-violation", "psn-reused", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_QOS_LOSSY_CLASS] = {"qos-mismatch", "lossy-class", WARNING, 0, NULL, ALL},
    [ROCE_FINDING_QOS_UNPAUSED] = {"qos-mismatch", "not-paused", WARNING, 0, NULL, ALL},
    [ROCE_FINDING_TIMEOUT] = {"timeout", NULL, WARNING, 0, NULL, ALL},
    [ROCE_FINDING_LOSS_BEFORE_TAP] = {"packet-loss", "before-tap", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_LOSS_AFTER_TAP] = {"packet-loss", "after-tap", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_LOSS_UNPLACED] = {"packet-loss", NULL, WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_RNR_RECOVERED] = {"rnr-stall", "recovered", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_RNR_UNRESOLVED] = {"rnr-stall", NULL, WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_REORDERING] = {"reordering", NULL, WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_PFC_IGNORED] = {"pfc-ignored", NULL, WARNING, 0, NULL, ALL},
    [ROCE_FINDING_PFC_PAUSE] = {"pfc-pause", NULL, WARNING, 0, NULL, ALL},
    [ROCE_FINDING_GLOBAL_PAUSE] = {"global-pause", NULL, WARNING, 0, NULL, ALL},
    [ROCE_FINDING_ECN_WITHOUT_CNP] = {"ecn-without-cnp", NULL, WARNING, 0, NULL, ALL},
    [ROCE_FINDING_CONGESTION] = {"congestion", NULL, WARNING, 0, NULL, ALL},
    [ROCE_FINDING_QOS_PEERS] = {"qos-mismatch", "peers", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_QOS_DCBX] = {"qos-mismatch", "dcbx", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_QOS_LINK_PARTNERS] = {"qos-mismatch", "link-partners", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_CM_RETRY] = {"cm-retry", NULL, WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_UNEXPLAINED_RESEND] = {"sequence-gap", "resent", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_SEQUENCE_GAP] = {"sequence-gap", NULL, WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_CAPTURE_GAP] = {"capture-gap", NULL, WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_CAPTURE_DROPS] = {"capture-gap", "capture-drops", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_MIRROR_DROPS] = {"capture-gap", "mirror-drops", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_ONE_DIRECTION] = {"one-direction", NULL, WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_DUPLICATES] = {"duplicates", NULL, WARNING, 0, NULL, ALL},
    [ROCE_FINDING_CLOCK_OFFSET] = {"capture-clock", "offset", WARNING, 0, NULL, ALL},
    [ROCE_FINDING_CLOCK_ORDER] = {"capture-clock", "order", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_CLOCK_COARSE] = {"capture-clock", "coarse", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_CLOCK_STEP] = {"capture-clock", "step", WARNING, 0, NULL, ALL},
    [ROCE_FINDING_CLOCK_STRAY] = {"capture-clock", "stray", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_SHORT_SNAPLEN] = {"short-snaplen", NULL, WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_ICRC_REWRITTEN] = {"bad-icrc", "rewritten", INFO, 0, NULL, ALL},
    [ROCE_FINDING_DROP_FOR_SIZE] = {"switch-drop", "mtu", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_DROP_FOR_BUFFER] = {"switch-drop", "buffer", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_SWITCH_DROP] = {"switch-drop", NULL, WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_SAMPLED_NAK] = {"packet-loss", "sampled", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_SAMPLED_RNR] = {"rnr-stall", "sampled", WARNING, 0, NULL, SAMPLES},
    [ROCE_FINDING_SAMPLED] = {"sampled", NULL, INFO, 0, NULL, SAMPLES},
    [ROCE_FINDING_LOW_ENTROPY] = {"low-entropy", NULL, INFO, 0, NULL, ALL},
    [ROCE_FINDING_NVME_UNANSWERED] = {"nvme-unanswered", NULL, ERROR, 0, NULL, ORDER},
    [ROCE_FINDING_NVME_ERROR] = {"nvme-error", NULL, WARNING, 0, NULL, ALL},
    [ROCE_FINDING_STORAGE_TARGET] = {"storage-latency", "target", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_STORAGE_NETWORK] = {"storage-latency", "network", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_STORAGE_UNCLEAR] = {"storage-latency", NULL, WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_TERMINATE] = {"terminate", NULL, ERROR, 0, NULL, ALL},
    [ROCE_FINDING_BAD_MPA_CRC] = {"bad-mpa-crc", NULL, WARNING, 0, NULL, ALL},
    [ROCE_FINDING_MPA_FRAMING] = {"protocol-violation", "mpa-framing", WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_TCP_RETRANSMISSION] = {"tcp-retransmission", NULL, WARNING, 0, NULL, ORDER},
    [ROCE_FINDING_STREAM_GAP] = {"capture-gap", "iwarp-stream", WARNING, 0, NULL, ORDER},
};

const char *roce_severity_name(enum roce_severity severity)
{
    static const char *const names[] = {"none", "info", "warning", "error"};

    return names[severity];
}

roce_finding_set roce_finding_lookup(const char *name)
{
    size_t id_length = strcspn(name, ":");
    const char *cause = name[id_length] ? name + id_length + 1 : NULL;
    roce_finding_set kinds = {0};

    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        const struct roce_finding_type *type = &roce_finding_types[kind];

        if (strlen(type->id) == id_length && strncmp(type->id, name, id_length) == 0 &&
            (!cause || (type->cause && strcmp(type->cause, cause) == 0)))
            roce_findings_add(&kinds, kind);
    }
    return kinds;
}
