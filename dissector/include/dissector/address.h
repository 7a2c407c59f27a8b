/* One type for IPv4 and IPv6 addresses, GIDs and LIDs, so that tables need one kind of key. */
#ifndef ROCE_DISSECTOR_ADDRESS_H
#define ROCE_DISSECTOR_ADDRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/*
 * IPv4 is mapped to ::ffff:a.b.c.d, as in a GID. A LID is the last two bytes of an address in
 * 100::/64, the discard prefix, which no host can have.
 */
struct roce_address {
    uint8_t bytes[16];
};

/* Short text returned by value, for use as an argument: printf("%s", roce_mac_text(mac).text). */
struct roce_text {
    char text[48];
};

static inline bool roce_address_equal(const struct roce_address *a, const struct roce_address *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* A dotted quad, an IPv6 address or "lid:N". */
struct roce_text roce_address_text(const struct roce_address *address);

/* Accepts what roce_address_text() writes, and GIDs as sysfs, NCCL and perftest print them. */
bool roce_address_parse(const char *text, struct roce_address *address);

/* A MAC address is held in the low 48 bits, first byte highest. */
struct roce_text roce_mac_text(uint64_t mac);

#endif
