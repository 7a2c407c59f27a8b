/* The names of the library's enumerations. */
#include "names.h"

#include "dissector/packet.h"

const char *roce_transport_name(enum roce_transport transport)
{
    static const char *const names[] = {
        [ROCE_TRANSPORT_NONE] = "none",   [ROCE_TRANSPORT_RC] = "RC", [ROCE_TRANSPORT_UC] = "UC",
        [ROCE_TRANSPORT_RD] = "RD or DC", [ROCE_TRANSPORT_UD] = "UD", [ROCE_TRANSPORT_XRC] = "XRC",
        [ROCE_TRANSPORT_IWARP] = "iWARP",
    };

    return NAME_IN(names, transport, "unknown");
}

const char *roce_verb_name(enum roce_verb verb)
{
    static const char *const names[] = {
        [ROCE_VERB_SEND] = "send",
        [ROCE_VERB_WRITE] = "write",
        [ROCE_VERB_READ] = "read",
        [ROCE_VERB_ATOMIC] = "atomic",
    };

    return NAME_IN(names, verb, "none");
}

const char *roce_other_name(enum roce_other other)
{
    static const char *const names[] = {
        [ROCE_OTHER_LINK_TYPE] = "unsupported link type",
        [ROCE_OTHER_ETHERNET] = "other Ethernet",
        [ROCE_OTHER_ARP] = "ARP",
        [ROCE_OTHER_LLDP] = "LLDP",
        [ROCE_OTHER_TCP] = "TCP",
        [ROCE_OTHER_UDP] = "UDP",
        [ROCE_OTHER_ICMP] = "ICMP",
        [ROCE_OTHER_FRAGMENT] = "IP fragment",
        [ROCE_OTHER_IP] = "other IP",
        [ROCE_OTHER_INFINIBAND] = "InfiniBand raw or link",
        [ROCE_OTHER_TOO_DEEP] = "nested too deep",
        [ROCE_OTHER_UNREADABLE] = "unreadable",
        [ROCE_OTHER_MACSEC] = "encrypted MACsec",
        [ROCE_OTHER_ESP] = "IPsec ESP",
        [ROCE_OTHER_ROCE_PORT] = "RoCEv2 on another port",
        [ROCE_OTHER_MRC] = "MRC",
        [ROCE_OTHER_UET] = "Ultra Ethernet",
        [ROCE_OTHER_TRIMMED] = "trimmed",
        [ROCE_OTHER_SFLOW] = "sFlow",
    };

    return NAME_IN(names, other, "unknown");
}

const char *roce_carrier_name(enum roce_carrier carrier)
{
    static const char *const names[] = {
        [ROCE_CARRIER_NONE] = "none",
        [ROCE_CARRIER_ROCEV2_IPV4] = "RoCEv2/IPv4",
        [ROCE_CARRIER_ROCEV2_IPV6] = "RoCEv2/IPv6",
        [ROCE_CARRIER_ROCEV1] = "RoCEv1",
        [ROCE_CARRIER_INFINIBAND] = "InfiniBand",
        [ROCE_CARRIER_IWARP] = "iWARP",
    };

    return NAME_IN(names, carrier, "unknown");
}

const char *roce_wrapper_name(enum roce_wrapper wrapper)
{
    static const char *const names[] = {
        [ROCE_WRAPPER_VLAN] = "VLAN",
        [ROCE_WRAPPER_QINQ] = "QinQ",
        [ROCE_WRAPPER_ERSPAN1] = "ERSPAN I",
        [ROCE_WRAPPER_ERSPAN2] = "ERSPAN II",
        [ROCE_WRAPPER_ERSPAN3] = "ERSPAN III",
        [ROCE_WRAPPER_GRE] = "GRE",
        [ROCE_WRAPPER_GRE_8949] = "GRE 0x8949",
        [ROCE_WRAPPER_VXLAN] = "VXLAN",
        [ROCE_WRAPPER_GENEVE] = "Geneve",
        [ROCE_WRAPPER_ARISTA] = "Arista timestamp",
        [ROCE_WRAPPER_TZSP] = "TZSP",
        [ROCE_WRAPPER_SRV6] = "SRv6",
        [ROCE_WRAPPER_IP_IN_IP] = "IP in IP",
        [ROCE_WRAPPER_MPLS] = "MPLS",
        [ROCE_WRAPPER_PBB] = "PBB",
        [ROCE_WRAPPER_VN_TAG] = "VN-Tag",
        [ROCE_WRAPPER_E_TAG] = "E-Tag",
        [ROCE_WRAPPER_MACSEC] = "MACsec",
        [ROCE_WRAPPER_CISCO_METADATA] = "Cisco metadata",
    };

    return NAME_IN(names, wrapper, "unknown");
}

const char *roce_fault_text(unsigned fault)
{
    static const char *const names[] = {
        [ROCE_FAULT_NONE] = "none",
        [ROCE_FAULT_IP_VERSION] = "the IP version is wrong",
        [ROCE_FAULT_IP_HEADER_LENGTH] = "the IPv4 header length is under 20 bytes",
        [ROCE_FAULT_IP_LENGTH] = "the IP length is too short for the headers that follow",
        [ROCE_FAULT_UDP_LENGTH] = "the UDP length disagrees with the IP length",
        [ROCE_FAULT_TCP_HEADER_LENGTH] = "the TCP header length is impossible",
        [ROCE_FAULT_LRH_LENGTH] = "the LRH length is too short for the routing headers",
        [ROCE_FAULT_GRH_LENGTH] = "the GRH length disagrees with the LRH length",
        [ROCE_FAULT_NO_BTH] = "the packet is too short for a BTH",
        [ROCE_FAULT_SHORT_FOR_OPCODE] =
            "the packet is too short for its opcode's headers, pad and ICRC",
    };

    return NAME_IN(names, fault, "unknown");
}

const char *roce_uet_type_name(unsigned type)
{
    static const char *const names[] = {
        [1] = "encrypted",
        [2] = "unordered request",
        [3] = "ordered request",
        [4] = "idempotent request",
        [5] = "idempotent response",
        [6] = "unreliable request",
        [7] = "ACK",
        [8] = "ACK with congestion state",
        [9] = "ACK with extended congestion state",
        [10] = "NACK",
        [11] = "control",
        [12] = "NACK with congestion state",
        [13] = "unordered request with congestion state",
        [14] = "ordered request with congestion state",
    };

    return NAME_IN(names, type, NULL);
}
