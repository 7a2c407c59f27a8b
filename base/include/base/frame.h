/* A captured frame: all that a packet source and the decoder know about each other. */
#ifndef ROCE_BASE_FRAME_H
#define ROCE_BASE_FRAME_H

#include <stdint.h>

/* The LINKTYPE_ numbers of capture files. */
enum roce_link_type {
    ROCE_LINK_ETHERNET = 1,
    ROCE_LINK_RAW_IP = 101,
    ROCE_LINK_LINUX_SLL = 113,
    ROCE_LINK_ERF = 197,
    ROCE_LINK_IPV4 = 228,
    ROCE_LINK_IPV6 = 229,
    ROCE_LINK_INFINIBAND = 247,
    ROCE_LINK_LINUX_SLL2 = 276,
};

/* Sources clamp times to 0..ROCE_TIME_MAX (the year 2116), so differences cannot overflow. */
#define ROCE_TIME_MAX ((INT64_C(1) << 62) - 1)

#define ROCE_MAX_INTERFACES 1024

struct roce_frame {
    const uint8_t *data;
    int64_t time_ns; /* since 1970 */
    uint64_t number; /* from 1, as Wireshark counts; frames that a filter drops keep theirs */
    uint32_t captured_length;
    uint32_t wire_length;
    uint16_t link_type;
    uint16_t interface; /* below ROCE_MAX_INTERFACES, and unique across merged sources */
};

#endif
