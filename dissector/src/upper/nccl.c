/* The layouts of NCCL's clear-to-send. It is in the host's byte order, so little-endian. */
#include "dissector/nccl.h"

#include "base/bytes.h"
#include "base/macros.h"

#define MOST_SLOTS 256
#define MOST_RANK  (1 << 24)
#define MOST_ROOM  (UINT64_C(1) << 40)
#define MOST_INDEX (UINT64_C(1) << 48)

/* The address is always first. In the oldest two, `count` is a flag that is always 1. */
static const struct layout {
    const char *name;
    uint8_t size;
    struct roce_nccl_place room, key, second_key, count, rank, index;
} layouts[ROCE_NCCL_LAYOUT_COUNT] = {
    [ROCE_NCCL_2_20] = {"2.20-2.23", 64, {8, 4}, {12, 4}, {16, 4}, {20, 4}, {24, 4}, {32, 8}},
    [ROCE_NCCL_2_24] = {"2.24-2.29", 64, {8, 8}, {16, 4}, {20, 4}, {32, 4}, {36, 4}, {40, 8}},
    [ROCE_NCCL_2_30] = {"2.30", 64, {8, 8}, {16, 4}, {20, 4}, {48, 4}, {52, 4}, {56, 8}},
    [ROCE_NCCL_2_12] = {"2.12-2.19", 32, {8, 4}, {12, 4}, {0, 0}, {16, 4}, {20, 4}, {24, 8}},
    [ROCE_NCCL_2_9] = {"2.9-2.11", 32, {8, 4}, {16, 4}, {0, 0}, {20, 4}, {0, 0}, {0, 0}},
    [ROCE_NCCL_2_7] = {"2.7", 24, {8, 4}, {16, 4}, {0, 0}, {20, 4}, {0, 0}, {0, 0}},
    [ROCE_NCCL_PACKED] = {"RCCL packed", 32, {12, 4}, {8, 4}, {0, 0}, {16, 1}, {0, 0}, {0, 0}},
};

const char *roce_nccl_layout_name(enum roce_nccl_layout layout)
{
    return layouts[layout].name;
}

/* What the capture has of an element. */
struct element {
    const uint8_t *bytes;
    uint32_t captured;
};

static bool has(struct element element, struct roce_nccl_place place)
{
    return place.size && element.captured >= (uint32_t)place.at + place.size;
}

static uint64_t load(struct element element, struct roce_nccl_place place)
{
    if (!has(element, place))
        return 0;
    const uint8_t *from = element.bytes + place.at;
    return place.size == 8 ? roce_le64(from) : place.size == 4 ? roce_le32(from) : *from;
}

static bool is_within(struct element element, struct roce_nccl_place place, uint64_t least,
                      uint64_t most)
{
    return !has(element, place) || (load(element, place) >= least && load(element, place) <= most);
}

static const struct roce_nccl_place address_place = {0, 8};

struct roce_nccl_place roce_nccl_place_of(enum roce_nccl_layout layout, enum roce_nccl_part part)
{
    const struct layout *it = &layouts[layout];
    const struct roce_nccl_place places[] = {
        [ROCE_NCCL_ADDRESS] = address_place, [ROCE_NCCL_ROOM] = it->room,
        [ROCE_NCCL_KEY] = it->key,           [ROCE_NCCL_SECOND_KEY] = it->second_key,
        [ROCE_NCCL_RANK] = it->rank,         [ROCE_NCCL_INDEX] = it->index,
    };

    return places[part];
}

static bool fits(const struct layout *layout, struct element element, uint32_t count)
{
    return is_within(element, address_place, 1, UINT64_MAX) &&
           is_within(element, layout->room, 0, MOST_ROOM) &&
           is_within(element, layout->key, 1, UINT32_MAX) &&
           is_within(element, layout->count, count, count) &&
           is_within(element, layout->rank, 0, MOST_RANK) &&
           is_within(element, layout->index, 1, MOST_INDEX);
}

static struct roce_nccl_element read_element(const struct layout *layout, struct element element)
{
    return (struct roce_nccl_element){
        .address = load(element, address_place),
        .room = load(element, layout->room),
        .index = load(element, layout->index),
        .keys = {(uint32_t)load(element, layout->key), (uint32_t)load(element, layout->second_key)},
        .rank =
            has(element, layout->rank) ? (int32_t)load(element, layout->rank) : ROCE_NCCL_NO_RANK,
    };
}

static bool decode_as(enum roce_nccl_layout kind, const struct roce_message *payload,
                      struct roce_nccl_offer *offer)
{
    const struct layout *layout = &layouts[kind];
    struct element first = {payload->bytes, payload->captured};
    uint32_t count = payload->length / layout->size;
    uint32_t decoded = 0;

    if (payload->length % layout->size || count > ROCE_NCCL_ELEMENTS_MAX)
        return false;
    for (uint32_t at = 0; at < ROCE_MIN(payload->captured, payload->length); at += layout->size) {
        struct element element = {payload->bytes + at, payload->captured - at};

        if (!fits(layout, element, count))
            return false;
        if (has(element, layout->key))
            offer->elements[decoded++] = read_element(layout, element);
    }
    offer->layout = has(first, layout->count) ? kind : ROCE_NCCL_CUT;
    offer->count = offer->layout == kind ? count : 0;
    /* Where it is cut before the count, which layout it has is a guess, and so is the key. */
    offer->decoded = offer->layout == kind ? decoded : 0;
    offer->is_certain = has(first, layout->index);
    return true;
}

bool roce_nccl_offer_decode(const struct roce_message *payload, struct roce_nccl_offer *offer)
{
    enum roce_nccl_layout found = ROCE_NCCL_NONE;
    bool may_be_cut = false;

    if (!payload->whole || !roce_nccl_has_offer_size(payload->length))
        return false;
    for (unsigned kind = ROCE_NCCL_CUT + 1; kind < ROCE_NCCL_LAYOUT_COUNT; kind++) {
        if (!decode_as(kind, payload, offer))
            continue;
        if (offer->is_certain || payload->captured >= payload->length)
            return true;
        may_be_cut = true;
        if (offer->layout != ROCE_NCCL_CUT)
            found = found ? ROCE_NCCL_CUT : kind;
    }
    if (found > ROCE_NCCL_CUT)
        return decode_as(found, payload, offer);
    offer->layout = ROCE_NCCL_CUT;
    offer->count = offer->decoded = 0;
    return may_be_cut;
}

bool roce_nccl_offer_of(const struct roce_packet *packet, struct roce_nccl_offer *offer)
{
    if (!(packet->flags & ROCE_PACKET_CLEAR_TO_SEND))
        return false;

    uint32_t captured = roce_captured_payload(packet);
    struct roce_message payload = {captured ? packet->frame.data + packet->payload_offset : NULL,
                                   captured, packet->payload_length, true};

    return roce_nccl_offer_decode(&payload, offer);
}

int roce_nccl_slots_between(uint32_t length, uint64_t from, uint64_t to)
{
    int64_t distance = (int64_t)(to - from);
    /* Before 2.12 a slot holds one element, and since then eight. */
    const int64_t strides[] = {length % 64 ? 0 : 512, length <= 256 ? 256 : 0,
                               length <= 32 ? 32 : 0, length == 24 ? 24 : 0};

    for (size_t i = 0; i < ROCE_COUNT(strides); i++) {
        if (strides[i] && distance % strides[i] == 0 && distance / strides[i] > -MOST_SLOTS &&
            distance / strides[i] < MOST_SLOTS)
            return (int)(distance / strides[i]);
    }
    return 0;
}
