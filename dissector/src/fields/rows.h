/*
 * How rows are written. A position is a byte offset and a mask within that byte, or a byte offset
 * and a size in bytes, as specifications give them.
 */
#ifndef ROCE_DISSECTOR_FIELDS_ROWS_H
#define ROCE_DISSECTOR_FIELDS_ROWS_H

#include "table.h"

#define AT(offset, size) .bit_offset = 8 * (offset), .bit_width = 8 * (size)
#define MASK(offset, mask)                                                                         \
    .bit_offset = 8 * (offset) + __builtin_clz(mask) - 24, .bit_width = __builtin_popcount(mask)
#define BITS(offset, first, width) .bit_offset = 8 * (offset) + (first), .bit_width = (width)
#define MADE(width, how)           .bit_width = (width), .generated = true, .resolve = roce_##how
#define BY(how)                    .resolve = roce_##how
#define NAMED(namer)               .name_of = roce_name_##namer

#define ROW(kind, id, text, ...)                                                                   \
    {                                                                                              \
        .name = "roce." id, .label = (text), .type = ROCE_FIELD_##kind, __VA_ARGS__                \
    }
#define DEC(...)   ROW(DECIMAL, __VA_ARGS__)
#define HEX(...)   ROW(HEX, __VA_ARGS__)
#define FLAG(...)  ROW(FLAG, __VA_ARGS__)
#define MAC(...)   ROW(MAC, __VA_ARGS__)
#define IPV4(...)  ROW(IPV4, __VA_ARGS__)
#define IPV6(...)  ROW(IPV6, __VA_ARGS__)
#define BYTES(...) ROW(BYTES, __VA_ARGS__)
#define TEXT(...)  ROW(TEXT, __VA_ARGS__)

#endif
