#include "names.h"

#include "base/macros.h"

#define RDMA(event, family, name, exported)                                                        \
    {                                                                                              \
        name, exported, LAYER_RDMA, ROCE_NIC_##event, family                                       \
    }
#define LINK(event, family, name)                                                                  \
    {                                                                                              \
        name, NULL, LAYER_ETHERNET, ROCE_NIC_##event, family                                       \
    }

static const struct counter_name names[] = {
    /* mlx5, and bnxt_re since it took these names */
    RDMA(GAPS, 0, "out_of_sequence", "out_of_sequence_packets_received_total"),
    RDMA(NAKS_RECEIVED, 0, "packet_seq_err", "packet_sequence_errors_total"),
    RDMA(IMPLIED_NAKS, 0, "implied_nak_seq_err", "implied_nak_seq_errors_total"),
    RDMA(TIMEOUTS, 0, "local_ack_timeout_err", "local_ack_timeout_errors_total"),
    RDMA(TIMEOUTS, 0, "roce_adp_retrans", "roce_adp_retransmits_total"),
    RDMA(RETRIES_EXCEEDED, 0, "req_transport_retries_exceeded", NULL),
    RDMA(RNR_EXCEEDED, 0, "req_rnr_retries_exceeded", NULL),
    RDMA(FATAL_NAKS, 0, "req_remote_access_errors", "req_remote_access_errors_total"),
    RDMA(FATAL_NAKS, 0, "req_remote_invalid_request", "req_remote_invalid_request_errors_total"),
    RDMA(DUPLICATES, 0, "duplicate_request", "duplicate_requests_packets_total"),
    RDMA(RNR_SENT, 0, "out_of_buffer", "out_of_buffer_drops_total"),
    RDMA(RNR_RECEIVED, 0, "rnr_nak_retry_err", "rnr_nak_retry_packets_received_total"),
    RDMA(MARKS, 0, "np_ecn_marked_roce_packets", "np_ecn_marked_roce_packets_received_total"),
    RDMA(MARKS, 1, "cc_rx_ce_pkts", NULL),
    RDMA(CNPS_SENT, 0, "np_cnp_sent", "np_cnp_packets_sent_total"),
    RDMA(CNPS_SENT, 1, "cc_tx_cnp_pkts", NULL),
    RDMA(CNPS_RECEIVED, 0, "rp_cnp_handled", "rp_cnp_packets_handled_total"),
    RDMA(CNPS_RECEIVED, 1, "cc_rx_cnp_pkts", NULL),
    RDMA(CNPS_IGNORED, 0, "rp_cnp_ignored", "rp_cnp_ignored_packets_received_total"),
    RDMA(BAD_ICRC, 0, "rx_icrc_encapsulated", "rx_icrc_encapsulated_errors_total"),
    RDMA(WRITES_RECEIVED, 0, "rx_write_requests", "rx_write_requests_total"),
    LINK(FCS_ERRORS, 0, "rx_crc_errors_phy"),
    LINK(DISCARDS, 0, "rx_discards_phy"),
    LINK(DISCARDS, 1, "rx_prio#_buf_discard"),
    LINK(DISCARDS, 2, "rx_prio#_discards"),
    LINK(LINK_DOWNS, 0, "link_down_events_phy"),
    LINK(STALLS, 0, "tx_pause_storm_warning_events"),
    LINK(STALLS, 1, "tx_pause_storm_error_events"),
    LINK(PAUSES_SENT, 0, "tx_prio#_pause"),
    LINK(PAUSES_SENT, 0, "tx_global_pause"),
    LINK(PAUSES_SENT, 1, "tx_pause_ctrl_phy"),
    LINK(PAUSING_NS, 0, "tx_prio#_pause_duration"),
    LINK(PAUSING_NS, 0, "tx_global_pause_duration"),
    LINK(PAUSES_RECEIVED, 0, "rx_prio#_pause"),
    LINK(PAUSES_RECEIVED, 0, "rx_global_pause"),
    LINK(PAUSES_RECEIVED, 1, "rx_pause_ctrl_phy"),
    LINK(PAUSED_NS, 0, "rx_prio#_pause_duration"),
    LINK(PAUSED_NS, 0, "rx_global_pause_duration"),
    {"rx_out_of_buffer", NULL, LAYER_ETHERNET, NO_EVENT, 0},

    /* bnxt_re and bnxt_en */
    RDMA(GAPS, 1, "oos_drop_count", NULL),
    RDMA(NAKS_RECEIVED, 1, "seq_err_naks_rcvd", NULL),
    RDMA(IMPLIED_NAKS, 1, "missing_resp", NULL),
    RDMA(TIMEOUTS, 1, "to_retransmits", NULL),
    RDMA(RETRIES_EXCEEDED, 1, "max_retry_exceeded", NULL),
    RDMA(FATAL_NAKS, 1, "remote_access_err", NULL),
    RDMA(FATAL_NAKS, 1, "remote_invalid_req_err", NULL),
    RDMA(FATAL_NAKS, 1, "remote_op_err", NULL),
    RDMA(DUPLICATES, 1, "dup_req", NULL),
    RDMA(RNR_SENT, 1, "rx_out_of_buffer", NULL),
    RDMA(RNR_RECEIVED, 1, "rnr_naks_rcvd", NULL),
    RDMA(MARKS, 1, "rx_ecn_marked_pkts", NULL),
    RDMA(CNPS_SENT, 1, "tx_cnp_pkts", NULL),
    RDMA(CNPS_SENT, 2, "np_cnp_pkts", NULL),
    RDMA(CNPS_RECEIVED, 1, "rx_cnp_pkts", NULL),
    RDMA(WRITES_RECEIVED, 1, "rx_write_req", NULL),
    RDMA(PACKETS_SENT, 0, "tx_pkts", NULL),
    RDMA(PACKETS_RECEIVED, 0, "rx_pkts", NULL),
    LINK(FCS_ERRORS, 0, "rx_fcs_err_frames"),
    LINK(LINK_DOWNS, 0, "link_down_events"),
    LINK(PAUSES_SENT, 0, "tx_pfc_ena_frames_pri#"),
    LINK(PAUSING_NS, 0, "pfc_pri#_tx_duration_us"),
    LINK(PAUSES_RECEIVED, 0, "rx_pfc_ena_frames_pri#"),
    LINK(PAUSED_NS, 0, "pfc_pri#_rx_duration_us"),

    /* irdma */
    RDMA(GAPS, 0, "Rcvd Out of order packets", NULL),
    RDMA(NAKS_RECEIVED, 0, "Nak Sequence Error", NULL),
    RDMA(IMPLIED_NAKS, 0, "Nak Sequence Error Implied", NULL),
    RDMA(TIMEOUTS, 0, "RTO", NULL),
    RDMA(RNR_SENT, 0, "RNR sent", NULL),
    RDMA(RNR_RECEIVED, 0, "RNR received", NULL),
    RDMA(MARKS, 0, "RxECNMrkd", NULL),
    RDMA(CNPS_SENT, 0, "cnpSent", NULL),
    RDMA(CNPS_RECEIVED, 0, "cnpHandled", NULL),
    RDMA(CNPS_IGNORED, 0, "cnpIgnored", NULL),
    RDMA(BAD_ICRC, 0, "CRC errors", NULL),

    /* ionic */
    RDMA(GAPS, 0, "resp_rx_outouf_seq", NULL),
    RDMA(GAPS, 1, "resp_tx_pkt_seq_err", NULL),
    RDMA(NAKS_RECEIVED, 0, "req_rx_pkt_seq_err", NULL),
    RDMA(IMPLIED_NAKS, 0, "req_rx_impl_nak_seq_err", NULL),
    RDMA(TIMEOUTS, 0, "tx_rdma_ack_timeout", NULL),
    RDMA(RETRIES_EXCEEDED, 0, "req_tx_retry_excd_err", NULL),
    RDMA(DUPLICATES, 0, "resp_rx_dup_request", NULL),
    RDMA(RNR_SENT, 0, "resp_tx_rnr_retry_err", NULL),
    RDMA(RNR_SENT, 1, "resp_rx_outof_buf", NULL),
    RDMA(RNR_RECEIVED, 0, "req_rx_rnr_retry_err", NULL),
    RDMA(MARKS, 0, "rx_rdma_ecn_pkts", NULL),
    RDMA(CNPS_SENT, 0, "tx_rdma_cnp_pkts", NULL),
    RDMA(CNPS_RECEIVED, 0, "rx_rdma_cnp_pkts", NULL),
    LINK(PAUSES_SENT, 0, "frames_tx_pripause"),
    LINK(PAUSING_NS, 0, "tx_pripause_#_1us_count"),
    LINK(PAUSES_RECEIVED, 0, "frames_rx_pripause"),
    LINK(PAUSED_NS, 0, "rx_pripause_#_1us_count"),

    /* rxe, which shares duplicate_request with mlx5 */
    RDMA(GAPS, 0, "out_of_seq_request", NULL),
    RDMA(NAKS_RECEIVED, 0, "rcvd_seq_err", NULL),
    RDMA(RESEND_ROUNDS, 0, "completer_retry_err", NULL),
    RDMA(RETRIES_EXCEEDED, 0, "retry_exceeded_err", NULL),
    RDMA(RNR_EXCEEDED, 0, "retry_rnr_exceeded_err", NULL),
    RDMA(RNR_SENT, 0, "send_rnr_err", NULL),
    RDMA(RNR_RECEIVED, 0, "rcvd_rnr_err", NULL),
    RDMA(PACKETS_SENT, 0, "sent_pkts", NULL),
    RDMA(PACKETS_RECEIVED, 0, "rcvd_pkts", NULL),

    /* Any driver */
    RDMA(LINK_DOWNS, 0, "link_downed", "link_downed_total"),
    RDMA(PACKETS_SENT, 1, "port_xmit_packets", "port_packets_transmitted_total"),
    RDMA(PACKETS_RECEIVED, 1, "port_rcv_packets", "port_packets_received_total"),
    LINK(FCS_ERRORS, 1, "rx_crc_errors"),
};

static bool matches(const char *pattern, const char *name, uint32_t *priority)
{
    uint32_t found = *priority;

    for (; *pattern; pattern++, name++) {
        if (*pattern == '#' && *name >= '0' && *name <= '7')
            found = (uint32_t)(*name - '0');
        else if (*pattern == '#' || *pattern != *name)
            return false;
    }
    if (!*name)
        *priority = found;
    return !*name;
}

const struct counter_name *find_name(enum layer layer, const char *name, uint32_t *priority)
{
    for (const struct counter_name *it = names; it < names + ROCE_COUNT(names); it++)
        if (it->layer == layer && matches(it->name, name, priority))
            return it;
    return NULL;
}

const struct counter_name *find_exported(const char *name)
{
    for (const struct counter_name *it = names; it < names + ROCE_COUNT(names); it++)
        if (it->exported && strcmp(it->exported, name) == 0)
            return it;
    return NULL;
}
