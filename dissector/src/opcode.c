#include "dissector/opcode.h"

#include <stddef.h>

#include "layout.h"
#include "wire.h"

#define HAS(headers, name) (((headers) >> ROCE_HEADER_##name) & 1)

#define OPCODE(number, name, transport, verb, traits, headers)                                     \
    [number] = {name, headers,                                                                     \
                (traits) | HAS(headers, RETH) * ROCE_OP_RETH | HAS(headers, AETH) * ROCE_OP_AETH,  \
                ROCE_TRANSPORT_##transport, ROCE_VERB_##verb},

const struct roce_opcode roce_opcodes[ROCE_OPCODE_ROWS] = {
#include "opcodes.def"
};

#define SIZE(headers, name) (HAS(headers, name) * name##_SIZE)
#define SIZE_OF_ALL(h)                                                                             \
    (SIZE(h, DCETH) + SIZE(h, DCCETH) + SIZE(h, RDETH) + SIZE(h, DETH) + SIZE(h, XRCETH) +         \
     SIZE(h, FETH) + SIZE(h, RETH) + SIZE(h, ATOMICETH) + SIZE(h, AETH) + SIZE(h, ATOMICACKETH) +  \
     SIZE(h, IMMDT) + SIZE(h, IETH))
#define AT(headers, name) (BTH_SIZE + SIZE_OF_ALL((headers) & (HEADER_BIT(name) - 1)))

#undef OPCODE
#define OPCODE(number, name, transport, verb, traits, h)                                           \
    [number] = {{0, AT(h, DCETH), AT(h, DCCETH), AT(h, RDETH), AT(h, DETH), AT(h, XRCETH),         \
                 AT(h, FETH), AT(h, RETH), AT(h, ATOMICETH), AT(h, AETH), AT(h, ATOMICACKETH),     \
                 AT(h, IMMDT), AT(h, IETH), AT(h, MAD)},                                           \
                h,                                                                                 \
                (ROCE_OP_CNP & (traits)) ? 0 : UINT32_MAX},

const struct layout roce_layouts[ROCE_OPCODE_ROWS] = {
#include "opcodes.def"
};

const char *roce_opcode_name(uint8_t opcode)
{
    const struct roce_opcode *row = &roce_opcodes[opcode];

    if (row->name)
        return row->name;
    return row->traits & ROCE_OP_VENDOR ? "Vendor" : "Reserved";
}

int64_t roce_rnr_wait_ns(unsigned timer_code)
{
    static const uint32_t tens_of_microseconds[32] = {
        65536, 1,    2,    3,    4,    6,     8,     12,    16,    24,    32,
        48,    64,   96,   128,  192,  256,   384,   512,   768,   1024,  1536,
        2048,  3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152,
    };

    return tens_of_microseconds[timer_code & 0x1F] * INT64_C(10000);
}
