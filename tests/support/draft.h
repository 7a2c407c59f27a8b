/* A frame grows from the inside out: each layer puts its header in front of what is there. */
#ifndef ROCE_SUPPORT_DRAFT_H
#define ROCE_SUPPORT_DRAFT_H

#include "base/bytes.h"
#include "support/builder.h"

#define DRAFT_HEADROOM 1792

struct draft {
    uint8_t *start;
    uint8_t *end;
};

static inline struct draft draft_begin(uint8_t *buffer)
{
    return (struct draft){buffer + DRAFT_HEADROOM, buffer + DRAFT_HEADROOM};
}

static inline size_t draft_size(const struct draft *draft)
{
    return (size_t)(draft->end - draft->start);
}

/* Both return the new bytes, which are zeros. */
static inline uint8_t *prepend(struct draft *draft, size_t size)
{
    draft->start -= size;
    return memset(draft->start, 0, size);
}

static inline uint8_t *append(struct draft *draft, size_t size)
{
    draft->end += size;
    return memset(draft->end - size, 0, size);
}

static inline void put_be24(uint8_t *to, uint32_t value)
{
    to[0] = (uint8_t)(value >> 16);
    roce_put_be16(to + 1, (uint16_t)value);
}

/* Appends the payload, or zeros if it is NULL. */
void draft_payload(struct draft *draft, const uint8_t *payload, size_t size);

/* These take the path's defaults into account. draft_ip() returns the EtherType. */
uint16_t draft_ip(struct draft *draft, const struct build_path *path, uint8_t protocol);
void draft_udp(struct draft *draft, const struct build_path *path);
void draft_grh(struct draft *draft, const struct build_path *path);
void draft_lrh(struct draft *draft, const struct build_path *path);

/* Adds Ethernet, the tunnels and the link layer, and cuts the frame. */
struct roce_frame draft_finish(struct draft *draft, const struct build_path *path, uint16_t type);

#endif
