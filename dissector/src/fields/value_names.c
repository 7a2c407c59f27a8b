/* The names of fields' values. */
#include "cm_message.h"
#include "dissector/dcbx.h"
#include "dissector/fpdu.h"
#include "names.h"
#include "table.h"

const char *roce_name_carrier(unsigned value)
{
    return value != ROCE_CARRIER_NONE && value < ROCE_CARRIER_COUNT ? roce_carrier_name(value)
                                                                    : NULL;
}

const char *roce_name_ecn(unsigned value)
{
    static const char *const names[] = {"not capable", "ECT(1)", "ECT(0)", "CE"};

    return NAME_IN(names, value, NULL);
}

const char *roce_name_lrh_next(unsigned value)
{
    static const char *const names[] = {"raw", "raw IPv6", "BTH", "GRH"};

    return NAME_IN(names, value, NULL);
}

const char *roce_name_opcode(unsigned value)
{
    return roce_opcode_name((uint8_t)value);
}

const char *roce_name_selectivity(unsigned value)
{
    static const char *const names[] = {"range", "whole region"};

    return NAME_IN(names, value, NULL);
}

const char *roce_name_placement(unsigned value)
{
    static const char *const names[] = {
        [1] = "global visibility",
        [2] = "persistent",
        [3] = "global visibility and persistent",
    };

    return NAME_IN(names, value, NULL);
}

const char *roce_name_syndrome_kind(unsigned value)
{
    static const char *const names[] = {
        [ROCE_SYNDROME_ACK] = "ACK",
        [ROCE_SYNDROME_RNR] = "RNR NAK",
        [ROCE_SYNDROME_NAK] = "NAK",
    };

    return NAME_IN(names, value, NULL);
}

const char *roce_name_credits(unsigned value)
{
    static const char *const names[] = {
        "0 credits",     "1 credit",       "2 credits",     "3 credits",     "4 credits",
        "6 credits",     "8 credits",      "12 credits",    "16 credits",    "24 credits",
        "32 credits",    "48 credits",     "64 credits",    "96 credits",    "128 credits",
        "192 credits",   "256 credits",    "384 credits",   "512 credits",   "768 credits",
        "1024 credits",  "1536 credits",   "2048 credits",  "3072 credits",  "4096 credits",
        "6144 credits",  "8192 credits",   "12288 credits", "16384 credits", "24576 credits",
        "32768 credits", "no information",
    };

    return NAME_IN(names, value, NULL);
}

const char *roce_name_rnr_timer(unsigned value)
{
    static const char *const names[] = {
        "655.36 ms", "0.01 ms",   "0.02 ms",   "0.03 ms",   "0.04 ms",  "0.06 ms",  "0.08 ms",
        "0.12 ms",   "0.16 ms",   "0.24 ms",   "0.32 ms",   "0.48 ms",  "0.64 ms",  "0.96 ms",
        "1.28 ms",   "1.92 ms",   "2.56 ms",   "3.84 ms",   "5.12 ms",  "7.68 ms",  "10.24 ms",
        "15.36 ms",  "20.48 ms",  "30.72 ms",  "40.96 ms",  "61.44 ms", "81.92 ms", "122.88 ms",
        "163.84 ms", "245.76 ms", "327.68 ms", "491.52 ms",
    };

    return NAME_IN(names, value, NULL);
}

const char *roce_name_nak(unsigned value)
{
    static const char *const names[] = {
        "PSN sequence error",       "invalid request",    "remote access error",
        "remote operational error", "invalid RD request",
    };

    return NAME_IN(names, value, NULL);
}

const char *roce_name_crc_status(unsigned value)
{
    static const char *const names[] = {
        [ROCE_CRC_OK] = "good",
        [ROCE_CRC_BAD] = "bad",
        [ROCE_CRC_CUT] = "cut",
        [ROCE_CRC_UNCHECKED] = "unchecked",
    };

    return NAME_IN(names, value, NULL);
}

enum mad_class {
    MAD_CLASS_SUBNET = 0x01,
    MAD_CLASS_ADMINISTRATION = 0x03,
    MAD_CLASS_PERFORMANCE = 0x04,
    MAD_CLASS_CONGESTION = 0x21,
    MAD_CLASS_DIRECTED = 0x81,
};

const char *roce_name_mad_class(unsigned value)
{
    static const char *const names[] = {
        [MAD_CLASS_SUBNET] = "subnet, LID-routed",
        [MAD_CLASS_ADMINISTRATION] = "subnet administration",
        [MAD_CLASS_PERFORMANCE] = "performance",
        [0x05] = "baseboard",
        [0x06] = "device",
        [MAD_CLASS_CM] = "CM",
        [0x08] = "SNMP",
        [MAD_CLASS_CONGESTION] = "congestion",
        [MAD_CLASS_DIRECTED] = "subnet, directed route",
    };
    bool vendor = (value >= 0x09 && value <= 0x0F) || (value >= 0x30 && value <= 0x4F);

    return NAME_IN(names, value, vendor ? "vendor" : NULL);
}

const char *roce_name_mad_method(unsigned value)
{
    static const char *const names[] = {
        [0x01] = "Get",          [0x02] = "Set",           [0x03] = "Send",
        [0x05] = "Trap",         [0x06] = "Report",        [0x07] = "TrapRepress",
        [0x12] = "GetTable",     [0x13] = "GetTraceTable", [0x14] = "GetMulti",
        [0x15] = "Delete",       [0x81] = "GetResp",       [0x86] = "ReportResp",
        [0x92] = "GetTableResp", [0x94] = "GetMultiResp",  [0x95] = "DeleteResp",
    };

    return NAME_IN(names, value, NULL);
}

static const char *const common_attributes[] = {
    [0x01] = "ClassPortInfo",
    [0x02] = "Notice",
    [0x03] = "InformInfo",
};

static const char *const subnet_attributes[] = {
    [0x10] = "NodeDescription",
    [0x11] = "NodeInfo",
    [0x12] = "SwitchInfo",
    [0x14] = "GUIDInfo",
    [0x15] = "PortInfo",
    [0x16] = "P_KeyTable",
    [0x17] = "SLtoVLMappingTable",
    [0x18] = "VLArbitrationTable",
    [0x19] = "LinearForwardingTable",
    [0x1A] = "RandomForwardingTable",
    [0x1B] = "MulticastForwardingTable",
    [0x20] = "SMInfo",
    [0x30] = "VendorDiag",
    [0x31] = "LedInfo",
};

static const char *const administration_attributes[] = {
    [0x11] = "NodeRecord",
    [0x12] = "PortInfoRecord",
    [0x13] = "SLtoVLMappingTableRecord",
    [0x14] = "SwitchInfoRecord",
    [0x15] = "LinearForwardingTableRecord",
    [0x16] = "RandomForwardingTableRecord",
    [0x17] = "MulticastForwardingTableRecord",
    [0x18] = "SMInfoRecord",
    [0x20] = "LinkRecord",
    [0x30] = "GUIDInfoRecord",
    [0x31] = "ServiceRecord",
    [0x33] = "P_KeyTableRecord",
    [0x35] = "PathRecord",
    [0x36] = "VLArbitrationTableRecord",
    [0x38] = "MCMemberRecord",
    [0x39] = "TraceRecord",
    [0x3A] = "MultiPathRecord",
    [0x3B] = "ServiceAssociationRecord",
    [0xF3] = "InformInfoRecord",
};

static const char *const performance_attributes[] = {
    [0x10] = "PortSamplesControl",
    [0x11] = "PortSamplesResult",
    [0x12] = "PortCounters",
    [0x1D] = "PortCountersExtended",
};

static const char *const congestion_attributes[] = {
    [0x11] = "CongestionInfo",
    [0x12] = "CongestionKeyInfo",
    [0x13] = "CongestionLog",
    [0x14] = "SwitchCongestionSetting",
    [0x15] = "SwitchPortCongestionSetting",
    [0x16] = "CACongestionSetting",
    [0x17] = "CongestionControlTable",
    [0x18] = "TimeStamp",
};

const char *roce_name_mad_attribute(unsigned mad_class, unsigned attribute)
{
    if (attribute < ROCE_COUNT(common_attributes))
        return common_attributes[attribute];

    switch (mad_class) {
    case MAD_CLASS_SUBNET:
    case MAD_CLASS_DIRECTED:
        return NAME_IN(subnet_attributes, attribute, NULL);
    case MAD_CLASS_ADMINISTRATION:
        return NAME_IN(administration_attributes, attribute, NULL);
    case MAD_CLASS_PERFORMANCE:
        return NAME_IN(performance_attributes, attribute, NULL);
    case MAD_CLASS_CONGESTION:
        return NAME_IN(congestion_attributes, attribute, NULL);
    case MAD_CLASS_CM:
        return roce_name_cm_type(attribute);
    default:
        return NULL;
    }
}

const char *roce_name_cm_type(unsigned value)
{
    return value >= ROCE_CM_REQ && value <= ROCE_CM_APR ? roce_cm_type_name(value) : NULL;
}

const char *roce_name_cm_transport(unsigned value)
{
    static const char *const names[] = {"RC", "UC", "RD", "extended"};

    return NAME_IN(names, value, NULL);
}

const char *roce_name_cm_subject(unsigned value)
{
    static const char *const names[] = {"REQ", "REP", "other"};

    return NAME_IN(names, value, NULL);
}

/* 4.096 us times two to the power of the value. */
const char *roce_name_cm_timeout(unsigned value)
{
    static const char *const names[] = {
        "4.1 us",  "8.19 us", "16.4 us", "32.8 us", "65.5 us", "131 us",  "262 us",  "524 us",
        "1.05 ms", "2.1 ms",  "4.19 ms", "8.39 ms", "16.8 ms", "33.6 ms", "67.1 ms", "134 ms",
        "268 ms",  "537 ms",  "1.07 s",  "2.15 s",  "4.29 s",  "8.59 s",  "17.2 s",  "34.4 s",
        "68.7 s",  "137 s",   "275 s",   "550 s",   "1100 s",  "2199 s",  "4398 s",  "8796 s",
    };

    return NAME_IN(names, value, NULL);
}

const char *roce_name_ack_timeout(unsigned value)
{
    return value == 0 ? "none" : roce_name_cm_timeout(value);
}

const char *roce_name_rnr_retry(unsigned value)
{
    return value == 7 ? "unlimited" : NULL;
}

const char *roce_name_mtu(unsigned value)
{
    static const char *const names[] = {
        [1] = "256 bytes",  [2] = "512 bytes",  [3] = "1024 bytes",
        [4] = "2048 bytes", [5] = "4096 bytes",
    };

    return NAME_IN(names, value, NULL);
}

const char *roce_name_ets_algorithm(unsigned value)
{
    static const char *const names[] = {
        [0] = "strict priority",
        [1] = "credit-based shaper",
        [2] = "ETS",
        [255] = "vendor",
    };

    return NAME_IN(names, value, NULL);
}

const char *roce_name_selector(unsigned value)
{
    static const char *const names[] = {
        [ROCE_DCBX_ETHERTYPE] = "EtherType",
        [ROCE_DCBX_TCP_PORT] = "TCP or SCTP port",
        [ROCE_DCBX_UDP_PORT] = "UDP or DCCP port",
        [ROCE_DCBX_ANY_PORT] = "any port",
        [ROCE_DCBX_DSCP] = "DSCP",
    };

    return NAME_IN(names, value, NULL);
}

const char *roce_name_cee_selector(unsigned value)
{
    static const char *const names[] = {"EtherType", "port"};

    return NAME_IN(names, value, NULL);
}

const char *roce_name_rdmap_opcode(unsigned value)
{
    return value < ROCE_RDMAP_OPCODES ? roce_rdmap_name(value) : NULL;
}

const char *roce_name_rdmap_atomic(unsigned value)
{
    static const char *const names[] = {[0] = "fetch and add", [2] = "compare and swap"};

    return NAME_IN(names, value, NULL);
}
