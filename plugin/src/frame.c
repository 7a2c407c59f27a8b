#include "frame.h"

#include <wiretap/wtap.h>

#include "base/macros.h"

#define NS_PER_SECOND 1000000000
#define ERF_TYPE_MASK 0x7F
#define NOT_DECODED   UINT16_MAX

struct link_type {
    int number;
    uint16_t link_type;
};

static const struct link_type by_encapsulation[] = {
    {WTAP_ENCAP_ETHERNET, ROCE_LINK_ETHERNET},     {WTAP_ENCAP_SLL, ROCE_LINK_LINUX_SLL},
    {WTAP_ENCAP_SLL2, ROCE_LINK_LINUX_SLL2},       {WTAP_ENCAP_RAW_IP, ROCE_LINK_RAW_IP},
    {WTAP_ENCAP_RAW_IP4, ROCE_LINK_IPV4},          {WTAP_ENCAP_RAW_IP6, ROCE_LINK_IPV6},
    {WTAP_ENCAP_INFINIBAND, ROCE_LINK_INFINIBAND},
};

/* Wireshark takes a record's ERF header off, and keeps its type aside. */
static const struct link_type by_erf_type[] = {
    {2, ROCE_LINK_ETHERNET},  {11, ROCE_LINK_ETHERNET},   {16, ROCE_LINK_ETHERNET},
    {20, ROCE_LINK_ETHERNET}, {21, ROCE_LINK_INFINIBAND}, {22, ROCE_LINK_IPV4},
    {23, ROCE_LINK_IPV6},
};

static uint16_t look_up(const struct link_type *table, size_t count, int number)
{
    for (size_t i = 0; i < count; i++) {
        if (table[i].number == number)
            return table[i].link_type;
    }
    return NOT_DECODED;
}

static uint16_t link_type_of(const wtap_packet_header *header)
{
    if (header->pkt_encap == WTAP_ENCAP_ERF)
        return look_up(by_erf_type, ROCE_COUNT(by_erf_type),
                       header->pseudo_header.erf.phdr.type & ERF_TYPE_MASK);
    return look_up(by_encapsulation, ROCE_COUNT(by_encapsulation), header->pkt_encap);
}

static int64_t ns_from_nstime(const nstime_t *time)
{
    if (time->secs < 0)
        return 0;
    if (time->secs >= ROCE_TIME_MAX / NS_PER_SECOND)
        return ROCE_TIME_MAX;
    return CLAMP((int64_t)time->secs * NS_PER_SECOND + time->nsecs, 0, ROCE_TIME_MAX);
}

nstime_t nstime_from_ns(int64_t ns)
{
    return (nstime_t){.secs = ns / NS_PER_SECOND, .nsecs = (int)(ns % NS_PER_SECOND)};
}

bool frame_from_wireshark(tvbuff_t *tvb, const packet_info *pinfo, struct roce_frame *frame)
{
    static const uint8_t no_bytes[1];

    if (pinfo->rec->rec_type != REC_TYPE_PACKET)
        return false;

    const wtap_packet_header *header = &pinfo->rec->rec_header.packet_header;
    uint32_t interface =
        pinfo->rec->presence_flags & WTAP_HAS_INTERFACE_ID ? header->interface_id : 0;
    unsigned captured = tvb_captured_length(tvb);

    *frame = (struct roce_frame){
        .data = captured ? tvb_get_ptr(tvb, 0, (int)captured) : no_bytes,
        .time_ns = ns_from_nstime(&pinfo->abs_ts),
        .number = pinfo->num,
        .captured_length = captured,
        .wire_length = ROCE_MAX(header->len, captured),
        .link_type = link_type_of(header),
        .interface = (uint16_t)ROCE_MIN(interface, ROCE_MAX_INTERFACES - 1),
    };
    return true;
}
