/* The pcapng format: sections of typed blocks, each with its length at both ends. */
#include "pcapng.h"
#include "source.h"

#include <inttypes.h>

#define DEFAULT_RESOLUTION 6 /* microseconds */

/* A block that is at hand, with its lengths checked. */
struct block {
    const uint8_t *data;
    size_t size; /* without the trailer */
    uint32_t type;
    bool big_endian;
};

struct option {
    const uint8_t *value; /* NULL if absent */
    size_t size;
};

static inline uint16_t field16(const struct block *block, size_t offset)
{
    return roce_load16(block->data + offset, block->big_endian);
}

static inline uint32_t field32(const struct block *block, size_t offset)
{
    return roce_load32(block->data + offset, block->big_endian);
}

/* A malformed option ends the list: the block's packet is good all the same. */
static struct option find_option(const struct block *block, size_t offset, uint16_t wanted)
{
    while (offset + PCAPNG_OPTION_HEADER_BYTES <= block->size) {
        uint16_t code = field16(block, offset);
        size_t size = field16(block, offset + 2);

        offset += PCAPNG_OPTION_HEADER_BYTES;
        if (code == PCAPNG_END_OF_OPTIONS || size > block->size - offset)
            break;
        if (code == wanted)
            return (struct option){block->data + offset, size};
        offset += pcapng_padded(size);
    }
    return (struct option){0};
}

static bool find_number(const struct block *block, size_t offset, uint16_t code, uint64_t *number)
{
    struct option option = find_option(block, offset, code);

    if (option.size != sizeof *number)
        return false;
    *number = roce_load64(option.value, block->big_endian);
    return true;
}

static bool take_section(struct roce_source *source, const struct block *block)
{
    unsigned major = field16(block, PCAPNG_SECTION_MAJOR);

    if (major != 1)
        return roce_source_damaged(source, "pcapng version %u.%u is not supported", major,
                                   field16(block, PCAPNG_SECTION_MINOR));
    source->big_endian = block->big_endian;
    source->link_count = 0;
    return true;
}

static void copy_name(char to[ROCE_INTERFACE_NAME_SIZE], struct option name)
{
    size_t size = pcapng_fit_text(name.value, name.size, ROCE_INTERFACE_NAME_SIZE - 1);

    if (size)
        memcpy(to, name.value, size);
    to[size] = '\0';
}

static bool take_interface(struct roce_source *source, const struct block *block)
{
    const size_t options = PCAPNG_INTERFACE_OPTIONS;
    struct option resolution = find_option(block, options, PCAPNG_IF_TSRESOL);
    struct option name = find_option(block, options, PCAPNG_IF_NAME);
    uint64_t time_offset = 0;

    find_number(block, options, PCAPNG_IF_TSOFFSET, &time_offset);
    struct roce_clock clock = roce_clock_make(
        resolution.size == 1 ? *resolution.value : DEFAULT_RESOLUTION, (int64_t)time_offset);
    struct roce_interface *interface =
        roce_source_add_interface(source, field16(block, PCAPNG_INTERFACE_LINK_TYPE),
                                  field32(block, PCAPNG_INTERFACE_SNAP_LENGTH), clock);
    if (!interface)
        return false;
    copy_name(interface->name,
              name.size ? name : find_option(block, options, PCAPNG_IF_DESCRIPTION));
    if (!find_number(block, options, PCAPNG_IF_SPEED, &interface->bits_per_second))
        find_number(block, options, PCAPNG_IF_RXSPEED, &interface->bits_per_second);
    return true;
}

static bool take_statistics(struct roce_source *source, const struct block *block)
{
    uint32_t id = field32(block, PCAPNG_STATISTICS_INTERFACE);
    uint64_t by_interface = 0;
    uint64_t by_system = 0;
    bool stated = find_number(block, PCAPNG_STATISTICS_OPTIONS, PCAPNG_ISB_IFDROP, &by_interface);

    stated |= find_number(block, PCAPNG_STATISTICS_OPTIONS, PCAPNG_ISB_OSDROP, &by_system);
    if (stated && id < source->link_count)
        roce_interfaces_set_drops(source->interfaces, source->links[id].interface,
                                  roce_saturating_add(by_interface, by_system));
    return true;
}

/* Wireshark lists these blocks among the packets, so each uses up a frame number. */
static bool take_numbered(struct roce_source *source, const struct block *block)
{
    (void)block;
    source->last_number++;
    return true;
}

static const struct block_kind {
    uint32_t type;
    uint32_t fixed_bytes;
    bool (*take)(struct roce_source *, const struct block *); /* NULL for a packet */
} block_kinds[] = {
    {PCAPNG_ENHANCED_PACKET, PCAPNG_PACKET_DATA, NULL},
    {PCAPNG_SIMPLE_PACKET, PCAPNG_SIMPLE_DATA, NULL},
    {PCAPNG_OBSOLETE_PACKET, PCAPNG_PACKET_DATA, NULL},
    {PCAPNG_SECTION, PCAPNG_SECTION_OPTIONS, take_section},
    {PCAPNG_INTERFACE, PCAPNG_INTERFACE_OPTIONS, take_interface},
    {PCAPNG_STATISTICS, PCAPNG_STATISTICS_OPTIONS, take_statistics},
    {PCAPNG_JOURNAL_ENTRY, PCAPNG_BLOCK_BODY, take_numbered},
    {PCAPNG_SYSDIG_EVENT, PCAPNG_BLOCK_BODY, take_numbered},
    {PCAPNG_SYSDIG_EVENT_V2, PCAPNG_BLOCK_BODY, take_numbered},
    {PCAPNG_SYSDIG_EVENT_V2_LARGE, PCAPNG_BLOCK_BODY, take_numbered},
    {PCAPNG_CUSTOM, PCAPNG_BLOCK_BODY, take_numbered},
    {PCAPNG_CUSTOM_NO_COPY, PCAPNG_BLOCK_BODY, take_numbered},
};

static const struct block_kind *find_kind(uint32_t type)
{
    for (size_t i = 0; i < ROCE_COUNT(block_kinds); i++)
        if (block_kinds[i].type == type)
            return &block_kinds[i];
    return NULL;
}

static bool is_packet(uint32_t type)
{
    const struct block_kind *kind = find_kind(type);

    return kind && !kind->take;
}

/* Reads a block's type and length from its first PCAPNG_EMPTY_BLOCK_BYTES bytes. */
static size_t peek_block(const struct roce_source *source, struct block *block)
{
    *block = (struct block){.data = source->input.at, .big_endian = source->big_endian};
    block->type = field32(block, 0);
    if (block->type == PCAPNG_SECTION)
        block->big_endian =
            roce_be32(block->data + PCAPNG_SECTION_MAGIC) == PCAPNG_BYTE_ORDER_MAGIC;
    return field32(block, PCAPNG_BLOCK_LENGTH);
}

static bool whole_block_is_at_hand(const struct roce_source *source)
{
    size_t available = roce_input_available(&source->input);
    struct block block;

    return available >= PCAPNG_EMPTY_BLOCK_BYTES && peek_block(source, &block) <= available;
}

/* Brings the next block to hand without consuming it, or ends the source. */
static bool need_block(struct roce_source *source, struct block *block)
{
    if (!roce_source_need(source, PCAPNG_EMPTY_BLOCK_BYTES, "a block"))
        return false;
    size_t length = peek_block(source, block);
    const struct block_kind *kind = find_kind(block->type);

    if (block->type == PCAPNG_SECTION &&
        field32(block, PCAPNG_SECTION_MAGIC) != PCAPNG_BYTE_ORDER_MAGIC)
        return roce_source_damaged(source, "a pcapng section header has no byte-order mark");
    if (block->type == 0 && length == 0)
        return roce_source_damaged(source, "zeros stand where a block should start");
    if (length > ROCE_MAX_RECORD_BYTES)
        return roce_source_damaged(source, "a block claims %zu bytes, and the limit is %d", length,
                                   ROCE_MAX_RECORD_BYTES);
    if (length % 4 ||
        length < (kind ? kind->fixed_bytes : PCAPNG_BLOCK_BODY) + PCAPNG_TRAILER_BYTES)
        return roce_source_damaged(source, "a block of type %" PRIu32 " cannot be %zu bytes long",
                                   block->type, length);
    if (!roce_source_need(source, length, is_packet(block->type) ? "a packet" : "a block"))
        return false;

    block->data = source->input.at;
    block->size = length - PCAPNG_TRAILER_BYTES;
    if (field32(block, block->size) != length)
        return roce_source_damaged(source, "the lengths at the two ends of a block differ");
    return true;
}

static void consume(struct roce_source *source, const struct block *block)
{
    source->input.at = block->data + block->size + PCAPNG_TRAILER_BYTES;
}

static bool take_other_block(struct roce_source *source, const struct block *block)
{
    const struct block_kind *kind = find_kind(block->type);

    if (kind && !kind->take(source, block))
        return false;
    consume(source, block);
    return true;
}

/* The part that enhanced and obsolete packet blocks share. */
ALWAYS_INLINE struct roce_frame timed_frame(const struct block *block, const struct roce_link *link,
                                            uint32_t captured, uint64_t number)
{
    uint64_t ticks = (uint64_t)field32(block, PCAPNG_PACKET_TIME_HIGH) << 32 |
                     field32(block, PCAPNG_PACKET_TIME_LOW);
    uint32_t wire = field32(block, PCAPNG_PACKET_WIRE_LENGTH);

    return (struct roce_frame){
        .data = block->data + PCAPNG_PACKET_DATA,
        .time_ns = roce_clock_ns(&link->clock, ticks),
        .number = number,
        .captured_length = captured,
        .wire_length = ROCE_MAX(wire, captured),
        .link_type = link->link_type,
        .interface = link->interface,
    };
}

/* A simple packet block has no time. That of the packet before keeps it in its place in a merge. */
static struct roce_frame simple_frame(const struct roce_source *source, const struct block *block)
{
    const struct roce_link *link = &source->links[0];
    uint32_t wire = field32(block, PCAPNG_SIMPLE_WIRE_LENGTH);
    uint32_t captured = ROCE_MIN(wire, (uint32_t)block->size - PCAPNG_SIMPLE_DATA);

    return (struct roce_frame){
        .data = block->data + PCAPNG_SIMPLE_DATA,
        .time_ns = source->last_time_ns,
        .number = source->last_number + 1,
        .captured_length = link->snap_length ? ROCE_MIN(captured, link->snap_length) : captured,
        .wire_length = wire,
        .link_type = link->link_type,
        .interface = link->interface,
    };
}

static void count_drops(struct roce_source *source, struct block block, uint32_t captured,
                        uint16_t interface)
{
    uint64_t drops = field16(&block, PCAPNG_PACKET_OBSOLETE_DROPS);
    bool stated = block.type == PCAPNG_OBSOLETE_PACKET
                      ? drops != UINT16_MAX
                      : find_number(&block, PCAPNG_PACKET_DATA + pcapng_padded(captured),
                                    PCAPNG_EPB_DROPCOUNT, &drops);

    if (stated)
        roce_interfaces_add_drops(source->interfaces, interface, drops);
}

static uint32_t interface_id(const struct block *block)
{
    if (block->type == PCAPNG_SIMPLE_PACKET)
        return 0;
    return block->type == PCAPNG_OBSOLETE_PACKET ? field16(block, PCAPNG_PACKET_INTERFACE)
                                                 : field32(block, PCAPNG_PACKET_INTERFACE);
}

static bool take_packet(struct roce_source *source, const struct block *block,
                        struct roce_frame *frame)
{
    uint32_t id = interface_id(block);

    if (id >= source->link_count)
        return roce_source_damaged(
            source, "a packet names interface %" PRIu32 ", which the file has not described", id);
    if (block->type == PCAPNG_SIMPLE_PACKET) {
        *frame = simple_frame(source, block);
    } else {
        uint32_t captured = field32(block, PCAPNG_PACKET_CAPTURED_LENGTH);

        if (captured > block->size - PCAPNG_PACKET_DATA)
            return roce_source_damaged(
                source, "a packet claims %" PRIu32 " bytes, more than its block holds", captured);
        *frame = timed_frame(block, &source->links[id], captured, source->last_number + 1);
        count_drops(source, *block, captured, frame->interface);
    }
    source->last_number++;
    source->last_time_ns = frame->time_ns;
    consume(source, block);
    return true;
}

/*
 * The fast path: takes the run of good enhanced packet blocks that is at hand, and leaves anything
 * else to need_block(). Inlined, so that each byte order gets its own loop.
 */
ALWAYS_INLINE size_t walk(struct roce_source *source, struct roce_frame *frames, size_t capacity,
                          bool big_endian)
{
    const size_t smallest = PCAPNG_PACKET_DATA + PCAPNG_TRAILER_BYTES;
    const uint8_t *data = source->input.at;
    const size_t size = roce_input_available(&source->input);
    const uint64_t first_number = source->last_number + 1;
    size_t count = 0;
    size_t offset = 0;
    size_t fetched = 0;

    while (count < capacity && offset < ROCE_BATCH_BYTES && size - offset >= smallest) {
        struct block block = {data + offset, 0, PCAPNG_ENHANCED_PACKET, big_endian};
        size_t length = field32(&block, PCAPNG_BLOCK_LENGTH);
        uint32_t id = field32(&block, PCAPNG_PACKET_INTERFACE);
        uint32_t captured = field32(&block, PCAPNG_PACKET_CAPTURED_LENGTH);

        block.size = length - PCAPNG_TRAILER_BYTES;
        if (ROCE_UNLIKELY(field32(&block, 0) != block.type || length < smallest || length % 4 ||
                          length > size - offset || captured > length - smallest ||
                          id >= source->link_count || field32(&block, block.size) != length))
            break;
        frames[count] = timed_frame(&block, &source->links[id], captured, first_number + count);
        if (length - smallest > pcapng_padded(captured))
            count_drops(source, block, captured, frames[count].interface);
        count++;
        offset += length;
        roce_prefetch_ahead(data, size, offset, &fetched);
    }
    source->input.at += offset;
    source->last_number += count;
    if (count)
        source->last_time_ns = frames[count - 1].time_ns;
    return count;
}

static size_t read_frames(struct roce_source *source, struct roce_frame *frames, size_t capacity)
{
    size_t count = 0;
    struct block block;

    /* With frames in hand, the window must neither move nor wait. */
    while (count < capacity && (count == 0 || whole_block_is_at_hand(source))) {
        if (count && (size_t)(source->input.at - frames[0].data) >= ROCE_BATCH_BYTES)
            break;
        if (!need_block(source, &block))
            break;
        if (!is_packet(block.type)) {
            if (!take_other_block(source, &block))
                break;
            continue;
        }
        if (!take_packet(source, &block, &frames[count]))
            break;
        count++;
        count += source->big_endian ? walk(source, frames + count, capacity - count, true)
                                    : walk(source, frames + count, capacity - count, false);
    }
    return count;
}

static bool recognises(const uint8_t magic[ROCE_MAGIC_BYTES])
{
    return roce_le32(magic) == PCAPNG_SECTION;
}

/* Goes on to the first packet, so that the interfaces are known once the file is open. */
static bool start(struct roce_source *source)
{
    struct block block;

    if (!need_block(source, &block) || !take_section(source, &block))
        return false;
    consume(source, &block);
    while (source->input.is_file || source->link_count == 0 || whole_block_is_at_hand(source))
        if (!need_block(source, &block) || is_packet(block.type) ||
            !take_other_block(source, &block))
            break;
    return true;
}

const struct roce_format roce_format_pcapng = {"pcapng", recognises, start, read_frames};
