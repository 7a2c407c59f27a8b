#include "flags.h"

#include "base/macros.h"

static const struct flag_words words[] = {
    {ROCE_VERDICT_DUPLICATE, "Duplicate", "Exact copy of an earlier packet", NULL},
    {ROCE_VERDICT_RETRANSMISSION, "Retransmission", "Retransmission", NULL},
    {ROCE_VERDICT_TIMEOUT, "Timeout", "Sent again after an ACK timeout", "timeout"},
    {ROCE_VERDICT_GAP, "Gap", "Packets are missing before this one", NULL},
    {ROCE_VERDICT_OUT_OF_ORDER, "Out of order", "Arrived after a later packet", NULL},
    {ROCE_VERDICT_NAK_SEQUENCE, "NAK", "Sequence NAK: a packet was lost or late", "packet-loss"},
    {ROCE_VERDICT_NAK_RNR, "RNR", "RNR NAK: the receiver was not ready", "rnr-stall"},
    {ROCE_VERDICT_NAK_FATAL, "Fatal NAK", "NAK that ends the connection", "fatal-nak"},
    {ROCE_VERDICT_CE, "CE", "Marked congestion experienced (CE)", NULL},
    {ROCE_VERDICT_CNP, "CNP", "Congestion notification (CNP)", NULL},
    {ROCE_VERDICT_BAD_ICRC, "Bad ICRC", "Bad ICRC", "bad-icrc:corrupted"},
    {ROCE_VERDICT_MALFORMED, "Malformed", "Malformed RDMA packet", NULL},
    {ROCE_VERDICT_VIOLATION, "Violation", "Breaks a rule of the transport", "protocol-violation"},
    {ROCE_VERDICT_REPEATED_RESPONSE, "Repeated", "Acknowledges or answers nothing new", NULL},
    {ROCE_VERDICT_DURING_PAUSE, "During pause", "Sent while its priority was paused", NULL},
    {ROCE_VERDICT_NEW_CONNECTION, "QP reused", "New connection on a QP number used before", NULL},
    {ROCE_VERDICT_BAD_MPA_CRC, "Bad MPA CRC", "Bad MPA CRC", "bad-mpa-crc"},
    {ROCE_VERDICT_TERMINATE, "Terminate", "Terminate that ends the connection", "terminate"},
};

struct flag_words flag_words(unsigned bit)
{
    const char *name = roce_verdict_flag_name(bit);

    for (size_t i = 0; i < ROCE_COUNT(words); i++) {
        if (words[i].flag == 1U << bit)
            return words[i];
    }
    return (struct flag_words){1U << bit, name, name, NULL};
}
