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
    source->layout.big_endian = block->big_endian;
    source->layout.link_count = 0;
    source->layout.version++;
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

/* dumpcap gives these times in microseconds, whatever the interface's resolution is. */
static void take_stop(struct roce_source *source, const struct block *block,
                      const struct roce_link *link)
{
    struct option end = find_option(block, PCAPNG_STATISTICS_OPTIONS, PCAPNG_ISB_ENDTIME);
    size_t at =
        end.size == sizeof(uint64_t) ? (size_t)(end.value - block->data) : PCAPNG_STATISTICS_TIME;
    uint64_t ticks = (uint64_t)field32(block, at) << 32 | field32(block, at + 4);
    struct roce_clock microseconds = roce_clock_make(DEFAULT_RESOLUTION, 0);
    int64_t time_ns = roce_clock_ns(&link->clock, ticks);

    if (time_ns < source->last_time_ns / 2)
        time_ns = roce_clock_ns(&microseconds, ticks);
    if (time_ns < ROCE_TIME_MAX)
        roce_interfaces_set_stop(source->interfaces, link->interface, time_ns);
}

static bool take_statistics(struct roce_source *source, const struct block *block)
{
    uint32_t id = field32(block, PCAPNG_STATISTICS_INTERFACE);
    uint64_t by_interface = 0;
    uint64_t by_system = 0;
    bool stated = find_number(block, PCAPNG_STATISTICS_OPTIONS, PCAPNG_ISB_IFDROP, &by_interface);

    stated |= find_number(block, PCAPNG_STATISTICS_OPTIONS, PCAPNG_ISB_OSDROP, &by_system);
    if (stated && id < source->layout.link_count)
        roce_interfaces_set_drops(source->interfaces, source->layout.links[id].interface,
                                  roce_saturating_add(by_interface, by_system));
    if (id < source->layout.link_count)
        take_stop(source, block, &source->layout.links[id]);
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
    *block = (struct block){.data = source->input.at, .big_endian = source->layout.big_endian};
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
ROCE_INLINE struct roce_frame timed_frame(const struct block *block, const struct roce_link *link,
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
    const struct roce_link *link = &source->layout.links[0];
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

/* False if the packet's block does not say how many were lost before it. */
static bool find_drops(struct block block, uint32_t captured, uint64_t *drops)
{
    if (block.type != PCAPNG_OBSOLETE_PACKET)
        return find_number(&block, PCAPNG_PACKET_DATA + pcapng_padded(captured),
                           PCAPNG_EPB_DROPCOUNT, drops);
    *drops = field16(&block, PCAPNG_PACKET_OBSOLETE_DROPS);
    return *drops != UINT16_MAX;
}

static void count_drops(struct roce_source *source, const struct block *block, uint32_t captured,
                        struct roce_link *link)
{
    uint64_t drops;

    if (!find_drops(*block, captured, &drops))
        return;
    roce_interfaces_add_drops(source->interfaces, link->interface, drops);
    source->layout.version += !link->drops_known;
    link->drops_known = true;
}

static bool has_news_of_drops(struct block block, uint32_t captured, const struct roce_link *link)
{
    uint64_t drops;

    return find_drops(block, captured, &drops) && (drops > 0 || !link->drops_known);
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

    if (id >= source->layout.link_count)
        return roce_source_damaged(
            source, "a packet names interface %" PRIu32 ", which the file has not described", id);
    if (block->type == PCAPNG_SIMPLE_PACKET) {
        *frame = simple_frame(source, block);
    } else {
        uint32_t captured = field32(block, PCAPNG_PACKET_CAPTURED_LENGTH);

        if (captured > block->size - PCAPNG_PACKET_DATA)
            return roce_source_damaged(
                source, "a packet claims %" PRIu32 " bytes, more than its block holds", captured);
        *frame = timed_frame(block, &source->layout.links[id], captured, source->last_number + 1);
        count_drops(source, block, captured, &source->layout.links[id]);
    }
    source->last_number++;
    source->last_time_ns = frame->time_ns;
    consume(source, block);
    return true;
}

/* Checks the enhanced packet block at `data`. Returns false for a bad one, and for other types. */
ROCE_INLINE bool is_good_packet(const struct roce_layout *layout, const uint8_t *data, size_t size,
                                bool big_endian, struct block *block)
{
    const size_t smallest = PCAPNG_PACKET_DATA + PCAPNG_TRAILER_BYTES;

    *block = (struct block){data, 0, PCAPNG_ENHANCED_PACKET, big_endian};
    if (size < smallest)
        return false;
    size_t length = field32(block, PCAPNG_BLOCK_LENGTH);

    block->size = length - PCAPNG_TRAILER_BYTES;
    return field32(block, 0) == block->type && length >= smallest && length % 4 == 0 &&
           length <= size && field32(block, PCAPNG_PACKET_CAPTURED_LENGTH) <= length - smallest &&
           field32(block, PCAPNG_PACKET_INTERFACE) < layout->link_count &&
           field32(block, block->size) == length;
}

/* Inlined, so that each byte order gets its own loop. */
ROCE_INLINE size_t walk_in_order(const struct roce_layout *layout, struct roce_walk *walk,
                                 struct roce_frame *frames, size_t capacity, bool big_endian)
{
    const struct roce_walk bounds = *walk;
    const uint8_t *at = bounds.at;
    size_t count = 0;
    struct block block;

    while (count < capacity && at < bounds.stop &&
           ROCE_LIKELY(is_good_packet(layout, at, (size_t)(bounds.end - at), big_endian, &block))) {
        const struct roce_link *link = &layout->links[field32(&block, PCAPNG_PACKET_INTERFACE)];
        uint32_t captured = field32(&block, PCAPNG_PACKET_CAPTURED_LENGTH);
        bool has_options = block.size > PCAPNG_PACKET_DATA + pcapng_padded(captured);

        if (ROCE_UNLIKELY(has_options) && has_news_of_drops(block, captured, link))
            break;
        frames[count] = timed_frame(&block, link, captured, bounds.last_number + 1 + count);
        count++;
        roce_prefetch_records(at, bounds.end);
        at += block.size + PCAPNG_TRAILER_BYTES;
    }
    walk->at = at;
    return count;
}

static size_t walk(const struct roce_layout *layout, struct roce_walk *walk,
                   struct roce_frame *frames, size_t capacity)
{
    return layout->big_endian ? walk_in_order(layout, walk, frames, capacity, true)
                              : walk_in_order(layout, walk, frames, capacity, false);
}

/* Blocks start at multiples of four, as windows do. */
static const uint8_t *guess_record(const struct roce_layout *layout, const struct roce_walk *walk)
{
    struct block block;

    for (const uint8_t *at = walk->at; walk->stop - at >= 4; at += 4)
        if (is_good_packet(layout, at, (size_t)(walk->end - at), layout->big_endian, &block))
            return at;
    return walk->stop;
}

static size_t read_frames(struct roce_source *source, struct roce_frame *frames, size_t capacity)
{
    size_t count = 0;
    struct block block;

    /* With frames in hand, the buffer must neither move nor wait. */
    while (count < capacity && roce_source_has_more(source) &&
           (count == 0 || whole_block_is_at_hand(source)) && need_block(source, &block)) {
        if (!is_packet(block.type)) {
            take_other_block(source, &block);
        } else if (take_packet(source, &block, &frames[count])) {
            count++;
            count += roce_source_walk(source, frames + count, capacity - count);
        }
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
    while (source->input.is_file || source->layout.link_count == 0 ||
           whole_block_is_at_hand(source))
        if (!need_block(source, &block) || is_packet(block.type) ||
            !take_other_block(source, &block))
            break;
    return true;
}

const struct roce_format roce_format_pcapng = {"pcapng",    recognises, start,
                                               read_frames, walk,       guess_record};
