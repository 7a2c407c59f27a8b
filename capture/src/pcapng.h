/* The numbers of the pcapng format. Offsets count from the start of a block. */
#ifndef ROCE_CAPTURE_PCAPNG_H
#define ROCE_CAPTURE_PCAPNG_H

#include <stddef.h>
#include <stdint.h>

#define PCAPNG_BYTE_ORDER_MAGIC 0x1A2B3C4D

enum pcapng_block_type {
    PCAPNG_INTERFACE = 1,
    PCAPNG_OBSOLETE_PACKET = 2,
    PCAPNG_SIMPLE_PACKET = 3,
    PCAPNG_STATISTICS = 5,
    PCAPNG_ENHANCED_PACKET = 6,
    PCAPNG_JOURNAL_ENTRY = 9,
    PCAPNG_SYSDIG_EVENT = 0x204,
    PCAPNG_SYSDIG_EVENT_V2 = 0x216,
    PCAPNG_SYSDIG_EVENT_V2_LARGE = 0x221,
    PCAPNG_CUSTOM = 0xBAD,
    PCAPNG_CUSTOM_NO_COPY = 0x40000BAD,
    PCAPNG_SECTION = 0x0A0D0D0A,
};

enum pcapng_layout {
    PCAPNG_BLOCK_LENGTH = 4,
    PCAPNG_BLOCK_BODY = 8,
    PCAPNG_TRAILER_BYTES = 4,
    PCAPNG_EMPTY_BLOCK_BYTES = 12,
    PCAPNG_OPTION_HEADER_BYTES = 4,

    PCAPNG_SECTION_MAGIC = 8,
    PCAPNG_SECTION_MAJOR = 12,
    PCAPNG_SECTION_MINOR = 14,
    PCAPNG_SECTION_LENGTH = 16,
    PCAPNG_SECTION_OPTIONS = 24,

    PCAPNG_INTERFACE_LINK_TYPE = 8,
    PCAPNG_INTERFACE_SNAP_LENGTH = 12,
    PCAPNG_INTERFACE_OPTIONS = 16,

    /* Enhanced and obsolete packet blocks. In the latter, the interface takes only 16 bits. */
    PCAPNG_PACKET_INTERFACE = 8,
    PCAPNG_PACKET_OBSOLETE_DROPS = 10,
    PCAPNG_PACKET_TIME_HIGH = 12,
    PCAPNG_PACKET_TIME_LOW = 16,
    PCAPNG_PACKET_CAPTURED_LENGTH = 20,
    PCAPNG_PACKET_WIRE_LENGTH = 24,
    PCAPNG_PACKET_DATA = 28,

    PCAPNG_SIMPLE_WIRE_LENGTH = 8,
    PCAPNG_SIMPLE_DATA = 12,

    PCAPNG_STATISTICS_INTERFACE = 8,
    PCAPNG_STATISTICS_TIME = 12,
    PCAPNG_STATISTICS_OPTIONS = 20,
};

enum pcapng_option_code {
    PCAPNG_END_OF_OPTIONS = 0,
    PCAPNG_COMMENT = 1,
    PCAPNG_SHB_USERAPPL = 4,
    PCAPNG_IF_NAME = 2,
    PCAPNG_IF_DESCRIPTION = 3,
    PCAPNG_IF_SPEED = 8,
    PCAPNG_IF_TSRESOL = 9,
    PCAPNG_IF_TSOFFSET = 14,
    PCAPNG_IF_RXSPEED = 17,
    PCAPNG_EPB_DROPCOUNT = 4,
    PCAPNG_ISB_ENDTIME = 3,
    PCAPNG_ISB_IFDROP = 5,
    PCAPNG_ISB_OSDROP = 7,
};

static inline size_t pcapng_padded(size_t bytes)
{
    return (bytes + 3) & ~(size_t)3;
}

/* How much of a text fits in `limit` bytes without splitting a UTF-8 character. */
static inline size_t pcapng_fit_text(const uint8_t *text, size_t size, size_t limit)
{
    if (size <= limit)
        return size;
    while (limit > 0 && (text[limit] & 0xC0) == 0x80)
        limit--;
    return limit;
}

#endif
