/* What the field table shares with the walk, and the functions that its rows name. */
#ifndef ROCE_DISSECTOR_FIELDS_TABLE_H
#define ROCE_DISSECTOR_FIELDS_TABLE_H

#include "cm_message.h"
#include "dissector/fields.h"
#include "lldp.h"

/* Indexes into roce_groups. */
enum group {
    GROUP_PACKET,
    GROUP_HEADERS, /* one for each enum roce_header before ROCE_HEADER_LLDP */
    GROUP_CM = GROUP_HEADERS + ROCE_HEADER_LLDP,
    GROUP_CM_MESSAGES, /* one for each enum roce_cm_type */
    GROUP_CM_PRIMARY_PATH = GROUP_CM_MESSAGES + ROCE_CM_APR - ROCE_CM_REQ + 1,
    GROUP_CM_ALTERNATE_PATH,
    GROUP_RDMA_CM,
    GROUP_CNP,
    GROUP_DATA,
    GROUP_NCCL,
    GROUP_NCCL_BUFFER,
    GROUP_CRC,
    GROUP_DCBX, /* one for each enum dcbx_kind */
    GROUP_MPA_SETUP = GROUP_DCBX + DCBX_KINDS,
    GROUP_MPA_ENHANCED,
    GROUP_MPA_REST,
    GROUP_MPA,
    GROUP_DDP,
    GROUP_RDMAP,
    GROUP_RDMAP_READ,
    GROUP_RDMAP_ATOMIC,
    GROUP_RDMAP_ATOMIC_RESPONSE,
    GROUP_RDMAP_TERMINATE,
    GROUP_COUNT,
};

#define HEADER_GROUP(header) (GROUP_HEADERS + (header))
#define CM_GROUP(type)       (GROUP_CM_MESSAGES - ROCE_CM_REQ + (type))

/* The rows of iwarp.def that its walk fills in or leaves out, by their places in their groups. */
enum {
    SETUP_KIND,
    SETUP_PRIVATE = 7
};
enum {
    REST_LENGTH,
    REST_UNFRAMED,
    REST_CRC_STATUS
};
enum {
    MPA_INVALID = 1,
    MPA_CONTINUES,
    MPA_MARKERS,
    MPA_BAD_MARKER,
    MPA_CRC,
    MPA_CRC_STATUS,
    MPA_CRC_EXPECTED
};
enum {
    DDP_STAG = 3,
    DDP_TAGGED_OFFSET,
    DDP_QUEUE,
    DDP_MSN,
    DDP_MESSAGE_OFFSET
};
enum {
    RDMAP_INVALIDATE = 2,
    RDMAP_IMMEDIATE,
    RDMAP_DATA_LENGTH,
    RDMAP_DATA
};
enum {
    TERMINATE_TYPE = 1,
    TERMINATE_CODE,
    TERMINATE_LENGTH = 6,
    TERMINATE_OPCODE,
    TERMINATE_STAG,
    TERMINATE_HEADERS
};

/* The number in the `size` bytes that a field touches. */
uint64_t roce_field_bits(const struct roce_field *field, const uint8_t *bytes, uint32_t size);

void roce_walk_iwarp(const struct roce_packet *packet, const struct roce_field_visitor *visitor);

typedef const char *value_namer(unsigned value);

/* value_names.c */
value_namer roce_name_carrier, roce_name_ecn, roce_name_lrh_next, roce_name_opcode,
    roce_name_selectivity, roce_name_placement, roce_name_syndrome_kind, roce_name_credits,
    roce_name_rnr_timer, roce_name_nak, roce_name_crc_status, roce_name_mad_class,
    roce_name_mad_method, roce_name_cm_type, roce_name_cm_transport, roce_name_cm_subject,
    roce_name_cm_timeout, roce_name_ack_timeout, roce_name_rnr_retry, roce_name_mtu,
    roce_name_ets_algorithm, roce_name_selector, roce_name_cee_selector, roce_name_rdmap_opcode,
    roce_name_rdmap_atomic;

/* NULL if the attribute has no name. */
const char *roce_name_mad_attribute(unsigned mad_class, unsigned attribute);

typedef bool value_resolver(const struct roce_packet *packet, struct roce_value *value);

/* resolve.c. Those named "if" or "unless" only decide whether the field is there. */
value_resolver roce_resolve_carrier, roce_resolve_length, roce_resolve_cut, roce_resolve_fault,
    roce_resolve_unanalysed, roce_resolve_outer_ecn, roce_resolve_operation, roce_resolve_tunnel,
    roce_resolve_vni, roce_resolve_outer_vlan, roce_resolve_mirror_sequence, roce_unless_dc_accept,
    roce_if_ack, roce_if_rnr, roce_if_nak, roce_resolve_mad_attribute, roce_if_cm_remote_id,
    roce_resolve_cm_type, roce_resolve_cm_private, roce_resolve_cm_port, roce_resolve_cm_port_space,
    roce_resolve_reject_info, roce_if_rdma_cm_ipv4, roce_if_rdma_cm_ipv6, roce_resolve_data_length,
    roce_resolve_data, roce_resolve_nccl_layout, roce_resolve_nccl_count, roce_resolve_nccl_part,
    roce_resolve_icrc, roce_resolve_icrc_status, roce_resolve_icrc_expected,
    roce_resolve_icrc_mistake, roce_resolve_vcrc, roce_resolve_vcrc_status,
    roce_resolve_vcrc_expected;

#endif
