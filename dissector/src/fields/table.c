/* The field table: its groups here, their rows in the lists. */
#include "base/macros.h"
#include "dissector/fpdu.h"
#include "dissector/nccl.h"
#include "rows.h"

#include "flow_control.def"
#include "iwarp.def"
#include "management.def"
#include "transport.def"

#define NAME(id, text)        .name = "roce." id, .label = (text)
#define GROUP(id, text, rows) NAME(id, text), .fields = (rows), .field_count = ROCE_COUNT(rows)
#define HEADER(name)          HEADER_GROUP(ROCE_HEADER_##name)
#define DCBX(name)            (GROUP_DCBX + DCBX_##name)
#define MESSAGE(name)         CM_GROUP(ROCE_CM_##name)

const struct roce_group roce_groups[GROUP_COUNT] = {
    [GROUP_PACKET] = {GROUP("packet", "Packet", packet)},
    [HEADER(ETHERNET)] = {GROUP("eth", "Ethernet", ethernet), .generic = true},
    [HEADER(VLAN)] = {GROUP("vlan", "VLAN tag", vlan), .generic = true},
    [HEADER(IPV4)] = {GROUP("ip", "IPv4", ipv4), .generic = true},
    [HEADER(IPV6)] = {GROUP("ipv6", "IPv6", ipv6), .generic = true},
    [HEADER(UDP)] = {GROUP("udp", "UDP", udp), .generic = true},
    [HEADER(TCP)] = {GROUP("tcp", "TCP", tcp), .generic = true},
    [HEADER(LRH)] = {GROUP("lrh", "Local Route Header (LRH)", lrh)},
    [HEADER(GRH)] = {GROUP("grh", "Global Route Header (GRH)", grh)},
    [HEADER(BTH)] = {GROUP("bth", "Base Transport Header (BTH)", bth)},
    [HEADER(DCETH)] = {GROUP("dceth", "Mellanox DC header", dceth)},
    [HEADER(DCCETH)] = {GROUP("dcceth", "Mellanox DC connect", dcceth)},
    [HEADER(RDETH)] = {GROUP("rdeth", "Reliable datagram header (RDETH)", rdeth)},
    [HEADER(DETH)] = {GROUP("deth", "Datagram header (DETH)", deth)},
    [HEADER(XRCETH)] = {GROUP("xrceth", "XRC header (XRCETH)", xrceth)},
    [HEADER(FETH)] = {GROUP("feth", "FLUSH header (FETH)", feth)},
    [HEADER(RETH)] = {GROUP("reth", "RDMA header (RETH)", reth)},
    [HEADER(ATOMICETH)] = {GROUP("atomiceth", "Atomic header (AtomicETH)", atomiceth)},
    [HEADER(AETH)] = {GROUP("aeth", "Acknowledge header (AETH)", aeth)},
    [HEADER(ATOMICACKETH)] = {GROUP("atomicacketh", "Atomic result (AtomicAckETH)", atomicacketh)},
    [HEADER(IMMDT)] = {GROUP("immdt", "Immediate data (ImmDt)", immdt)},
    [HEADER(IETH)] = {GROUP("ieth", "Invalidate header (IETH)", ieth)},
    [HEADER(MAD)] = {GROUP("mad", "Management datagram (MAD)", mad)},
    [HEADER(PAUSE)] = {GROUP("pause", "802.3x pause", global_pause)},
    [HEADER(PFC)] = {GROUP("pfc", "Priority flow control (PFC)", pfc)},
    [GROUP_CM] = {GROUP("cm", "Connection management (CM)", cm)},
    [MESSAGE(REQ)] = {GROUP("cm.req", "CM connect request (REQ)", req)},
    [MESSAGE(MRA)] = {GROUP("cm.mra", "CM message receipt (MRA)", mra)},
    [MESSAGE(REJ)] = {GROUP("cm.rej", "CM reject (REJ)", rej)},
    [MESSAGE(REP)] = {GROUP("cm.rep", "CM connect reply (REP)", rep)},
    [MESSAGE(RTU)] = {NAME("cm.rtu", "CM ready to use (RTU)")},
    [MESSAGE(DREQ)] = {GROUP("cm.dreq", "CM disconnect request (DREQ)", dreq)},
    [MESSAGE(DREP)] = {NAME("cm.drep", "CM disconnect reply (DREP)")},
    [MESSAGE(SIDR_REQ)] = {GROUP("cm.sidr_req", "CM service ID request (SIDR_REQ)", sidr_req)},
    [MESSAGE(SIDR_REP)] = {GROUP("cm.sidr_rep", "CM service ID reply (SIDR_REP)", sidr_rep)},
    [MESSAGE(LAP)] = {GROUP("cm.lap", "CM load alternate path (LAP)", lap)},
    [MESSAGE(APR)] = {GROUP("cm.apr", "CM alternate path response (APR)", apr)},
    [GROUP_CM_PRIMARY_PATH] = {GROUP("cm.path", "CM primary path", primary_path)},
    [GROUP_CM_ALTERNATE_PATH] = {GROUP("cm.alternate_path", "CM alternate path", alternate_path)},
    [GROUP_RDMA_CM] = {GROUP("rdmacm", "RDMA-CM addresses", rdma_cm)},
    [GROUP_CNP] = {GROUP("cnp", "Congestion notification (CNP)", cnp)},
    [GROUP_DATA] = {GROUP("data", "Payload", data)},
    [GROUP_NCCL] = {GROUP("nccl", "NCCL clear-to-send", nccl)},
    [GROUP_NCCL_BUFFER] = {GROUP("nccl.buffer", "NCCL buffer offered", nccl_buffer),
                           .repeats = true},
    [GROUP_CRC] = {GROUP("crc", "Checksums", crc)},
    [DCBX(ETS)] = {GROUP("dcbx.ets", "DCBX ETS configuration", ets)},
    [DCBX(ETS_RECOMMENDATION)] = {GROUP("dcbx.ets_recommendation", "DCBX ETS recommendation",
                                        ets_recommendation)},
    [DCBX(PFC)] = {GROUP("dcbx.pfc", "DCBX PFC configuration", dcbx_pfc)},
    [DCBX(APPLICATIONS)] = {GROUP("dcbx.app", "DCBX application priority", application),
                            .repeats = true},
    [DCBX(CEE_CONTROL)] = {GROUP("cee.control", "CEE DCBX control", cee_control)},
    [DCBX(CEE_GROUPS)] = {GROUP("cee.groups", "CEE DCBX priority groups", cee_groups)},
    [DCBX(CEE_PFC)] = {GROUP("cee.pfc", "CEE DCBX PFC configuration", cee_pfc)},
    [DCBX(CEE_APPLICATIONS)] = {GROUP("cee.app", "CEE DCBX application priority", cee_application),
                                .repeats = true},
    [GROUP_MPA_SETUP] = {GROUP("mpa.setup", "MPA set-up frame", mpa_setup)},
    [GROUP_MPA_ENHANCED] = {GROUP("mpa.enhanced", "MPA enhanced set-up", mpa_enhanced)},
    [GROUP_MPA_REST] = {GROUP("mpa.rest", "Rest of an earlier FPDU", mpa_rest)},
    [GROUP_MPA] = {GROUP("mpa", "Framed protocol data unit (MPA)", mpa), .repeats = true},
    [GROUP_DDP] = {GROUP("ddp", "Direct data placement (DDP)", ddp), .repeats = true},
    [GROUP_RDMAP] = {GROUP("rdmap", "RDMA protocol (RDMAP)", rdmap), .repeats = true},
    [GROUP_RDMAP_READ] = {GROUP("rdmap.read", "RDMAP Read Request", rdmap_read), .repeats = true},
    [GROUP_RDMAP_ATOMIC] = {GROUP("rdmap.atomic", "RDMAP Atomic Request", rdmap_atomic),
                            .repeats = true},
    [GROUP_RDMAP_ATOMIC_RESPONSE] = {GROUP("rdmap.atomic_response", "RDMAP Atomic Response",
                                           rdmap_atomic_response),
                                     .repeats = true},
    [GROUP_RDMAP_TERMINATE] = {GROUP("rdmap.terminate", "RDMAP Terminate", rdmap_terminate),
                               .repeats = true},
};

const size_t roce_group_count = GROUP_COUNT;

const struct roce_field *roce_field_find(const char *name)
{
    for (const struct roce_group *group = roce_groups; group < roce_groups + GROUP_COUNT; group++) {
        for (size_t i = 0; i < group->field_count; i++) {
            if (strcmp(group->fields[i].name, name) == 0)
                return &group->fields[i];
        }
    }
    return NULL;
}
