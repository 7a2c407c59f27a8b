/* The VCRC, eight bytes at a time. ISA-L has no routine for its polynomial. */
#include "base/bytes.h"
#include "crc.h"

#define POLYNOMIAL 0xD008
#define STEP(crc)  ((crc) >> 1 ^ ((crc) % 2) * POLYNOMIAL)
#define BITS(NAME, before)                                                                         \
    NAME##7 = STEP(before), NAME##6 = STEP(NAME##7), NAME##5 = STEP(NAME##6),                      \
    NAME##4 = STEP(NAME##5), NAME##3 = STEP(NAME##4), NAME##2 = STEP(NAME##3),                     \
    NAME##1 = STEP(NAME##2), NAME##0 = STEP(NAME##1)

/* What each bit of the last byte (A), the one before it (B) and so on leaves in the register. */
enum {
    BITS(A, 1),
    BITS(B, A0),
    BITS(C, B0),
    BITS(D, C0),
    BITS(E, D0),
    BITS(F, E0),
    BITS(G, F0),
    BITS(H, G0),
};

static const uint16_t tables[8][256] = {
    {LINEAR256(A)}, {LINEAR256(B)}, {LINEAR256(C)}, {LINEAR256(D)},
    {LINEAR256(E)}, {LINEAR256(F)}, {LINEAR256(G)}, {LINEAR256(H)},
};

uint16_t roce_vcrc(const uint8_t *bytes, size_t size)
{
    unsigned crc = 0xFFFF;

    for (; size >= 8; bytes += 8, size -= 8) {
        unsigned rest = tables[5][bytes[2]] ^ tables[4][bytes[3]] ^ tables[3][bytes[4]] ^
                        tables[2][bytes[5]] ^ tables[1][bytes[6]] ^ tables[0][bytes[7]];
        crc ^= roce_le16(bytes);
        crc = rest ^ tables[7][crc & 0xFF] ^ tables[6][crc >> 8];
    }
    for (; size > 0; bytes++, size--)
        crc = crc >> 8 ^ tables[0][(crc ^ *bytes) & 0xFF];
    return (uint16_t)~crc;
}
