#include "dissector/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "layers.h"

#define LID_PREFIX "lid:"

struct roce_text roce_address_text(const struct roce_address *address)
{
    const uint8_t *bytes = address->bytes;
    struct roce_address as_lid = lid_address(roce_be16(bytes + 14));
    struct roce_text out = {{0}};

    if (roce_be64(bytes) == 0 && roce_be32(bytes + 8) == 0xFFFF)
        inet_ntop(AF_INET, bytes + 12, out.text, sizeof out.text);
    else if (roce_address_equal(address, &as_lid))
        snprintf(out.text, sizeof out.text, LID_PREFIX "%u", roce_be16(bytes + 14));
    else
        inet_ntop(AF_INET6, bytes, out.text, sizeof out.text);
    return out;
}

struct roce_text roce_mac_text(uint64_t mac)
{
    struct roce_text out;
    uint8_t b[8];

    roce_put_be64(b, mac);
    snprintf(out.text, sizeof out.text, "%02x:%02x:%02x:%02x:%02x:%02x", b[2], b[3], b[4], b[5],
             b[6], b[7]);
    return out;
}

static bool take_prefix(const char **text, const char *prefix)
{
    if (strncasecmp(*text, prefix, strlen(prefix)) != 0)
        return false;
    *text += strlen(prefix);
    return true;
}

/* Unlike strtoull(), takes no sign, space or prefix. Returns the number of digits, 0 on failure. */
static size_t take_number(const char **text, unsigned base, uint64_t max, uint64_t *value)
{
    size_t digits = 0;

    for (*value = 0;; ++*text, digits++) {
        int c = tolower((unsigned char)**text);
        unsigned digit = isdigit(c) ? (unsigned)(c - '0') : (unsigned)(c - 'a' + 10);

        if (!isxdigit(c) || digit >= base)
            return digits;
        if (*value > (max - digit) / base)
            return 0;
        *value = *value * base + digit;
    }
}

static bool parse_lid(const char *text, struct roce_address *address)
{
    uint64_t lid;

    if (!take_prefix(&text, LID_PREFIX))
        return false;

    unsigned base = take_prefix(&text, "0x") ? 16 : 10;
    if (!take_number(&text, base, UINT16_MAX, &lid) || *text)
        return false;
    *address = lid_address((uint16_t)lid);
    return true;
}

/* Covers sysfs, ibv_devinfo, the kernel's log and NCCL's error messages. */
static bool parse_ip(const char *text, struct roce_address *address)
{
    uint8_t ipv4[4];

    if (inet_pton(AF_INET, text, ipv4) != 1)
        return inet_pton(AF_INET6, text, address->bytes) == 1;
    set_ipv4_address(address, ipv4);
    return true;
}

/* perftest prints sixteen bytes in decimal. */
static bool parse_decimal_bytes(const char *text, struct roce_address *address)
{
    for (size_t i = 0; i < sizeof address->bytes; i++) {
        uint64_t byte;

        if ((i > 0 && !take_prefix(&text, ":")) || !take_number(&text, 10, UINT8_MAX, &byte))
            return false;
        address->bytes[i] = (uint8_t)byte;
    }
    return *text == '\0';
}

/*
 * NCCL prints "(0/10200C0FFFF0000)": the subnet prefix and the interface id, each as a
 * little-endian host reads the big-endian bytes.
 */
static bool parse_halves(const char *text, struct roce_address *address)
{
    bool bracketed = take_prefix(&text, "(");

    for (size_t at = 0; at < sizeof address->bytes; at += 8) {
        uint64_t half;

        if (at > 0 && !take_prefix(&text, "/"))
            return false;
        take_prefix(&text, "0x");

        /* A short second half is a QP number or a prefix length, not an interface id. */
        size_t least_digits = at == 0 ? 1 : 9;
        if (take_number(&text, 16, UINT64_MAX, &half) < least_digits)
            return false;
        roce_put_le64(address->bytes + at, half);
    }
    return (!bracketed || take_prefix(&text, ")")) && *text == '\0';
}

bool roce_address_parse(const char *text, struct roce_address *address)
{
    struct roce_address parsed;

    if (!parse_ip(text, &parsed) && !parse_lid(text, &parsed) &&
        !parse_decimal_bytes(text, &parsed) && !parse_halves(text, &parsed))
        return false;
    *address = parsed;
    return true;
}
