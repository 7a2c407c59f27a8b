#include "capture/writer.h"

#include "base/bytes.h"
#include "base/macros.h"
#include "pcapng.h"

#include <errno.h>
#include <stdlib.h>

#define NANOSECOND_RESOLUTION 9

struct written_interface {
    struct roce_interface description;
    uint32_t id; /* in the file */
    bool written;
};

struct roce_writer {
    FILE *file;
    int error; /* the first errno */
    uint32_t interface_count;
    int64_t last_time_ns;
    struct written_interface interfaces[ROCE_MAX_INTERFACES];
};

/* Options without a value are left out. */
struct option {
    uint16_t code;
    const void *value;
    size_t size;
};

struct block {
    uint32_t type;
    uint8_t head[PCAPNG_PACKET_DATA]; /* the fixed fields; write_block() adds type and length */
    size_t head_size;
    const uint8_t *data;
    size_t data_size;
    struct option options[3];
};

static struct option text_option(uint16_t code, const char *text)
{
    size_t size = text ? pcapng_fit_text((const uint8_t *)text, strlen(text), UINT16_MAX) : 0;

    return (struct option){code, text, size};
}

static void put(struct roce_writer *writer, const void *bytes, size_t size)
{
    if (size && !writer->error && fwrite(bytes, size, 1, writer->file) != 1)
        writer->error = errno ? errno : EIO;
}

static void put_padded(struct roce_writer *writer, const void *bytes, size_t size)
{
    static const uint8_t zeros[3];

    put(writer, bytes, size);
    put(writer, zeros, pcapng_padded(size) - size);
}

static void put_word(struct roce_writer *writer, uint32_t value)
{
    uint8_t word[sizeof value];

    roce_put_le32(word, value);
    put(writer, word, sizeof word);
}

static void write_block(struct roce_writer *writer, struct block *block)
{
    size_t options_size = 0;

    for (size_t i = 0; i < ROCE_COUNT(block->options); i++)
        if (block->options[i].size)
            options_size += PCAPNG_OPTION_HEADER_BYTES + pcapng_padded(block->options[i].size);
    if (options_size)
        options_size += PCAPNG_OPTION_HEADER_BYTES;
    uint32_t length = (uint32_t)(block->head_size + pcapng_padded(block->data_size) + options_size +
                                 PCAPNG_TRAILER_BYTES);

    roce_put_le32(block->head, block->type);
    roce_put_le32(block->head + PCAPNG_BLOCK_LENGTH, length);
    put(writer, block->head, block->head_size);
    put_padded(writer, block->data, block->data_size);
    for (size_t i = 0; i < ROCE_COUNT(block->options); i++) {
        const struct option *option = &block->options[i];

        if (option->size) {
            put_word(writer, option->code | (uint32_t)option->size << 16);
            put_padded(writer, option->value, option->size);
        }
    }
    if (options_size)
        put_word(writer, PCAPNG_END_OF_OPTIONS);
    put_word(writer, length);
}

/* Packet and statistics blocks start alike. */
static void set_interface_and_time(struct block *block, uint32_t id, int64_t time_ns)
{
    roce_put_le32(block->head + PCAPNG_PACKET_INTERFACE, id);
    roce_put_le32(block->head + PCAPNG_PACKET_TIME_HIGH, (uint32_t)(time_ns >> 32));
    roce_put_le32(block->head + PCAPNG_PACKET_TIME_LOW, (uint32_t)time_ns);
}

/* The snap length stays 0, unlimited: tcpdump refuses a file whose interfaces differ in it. */
static void write_interface(struct roce_writer *writer, struct written_interface *interface,
                            uint16_t link_type)
{
    const struct roce_interface *description = &interface->description;
    const uint8_t resolution = NANOSECOND_RESOLUTION;
    uint8_t speed[sizeof description->bits_per_second];
    struct block block = {
        .type = PCAPNG_INTERFACE,
        .head_size = PCAPNG_INTERFACE_OPTIONS,
        .options = {text_option(PCAPNG_IF_NAME, description->name),
                    {PCAPNG_IF_SPEED, speed, description->bits_per_second ? sizeof speed : 0},
                    {PCAPNG_IF_TSRESOL, &resolution, sizeof resolution}},
    };

    roce_put_le64(speed, description->bits_per_second);
    roce_put_le16(block.head + PCAPNG_INTERFACE_LINK_TYPE, link_type);
    write_block(writer, &block);
    interface->id = writer->interface_count++;
    interface->written = true;
}

static void write_drops(struct roce_writer *writer, const struct written_interface *interface)
{
    uint8_t drops[sizeof interface->description.drops];
    struct block block = {
        .type = PCAPNG_STATISTICS,
        .head_size = PCAPNG_STATISTICS_OPTIONS,
        .options = {{PCAPNG_ISB_IFDROP, drops, sizeof drops}},
    };

    roce_put_le64(drops, interface->description.drops);
    set_interface_and_time(&block, interface->id, writer->last_time_ns);
    write_block(writer, &block);
}

struct roce_writer *roce_writer_new(FILE *file, const char *application, const char *comment)
{
    struct roce_writer *writer = calloc(1, sizeof *writer);
    struct block block = {
        .type = PCAPNG_SECTION,
        .head_size = PCAPNG_SECTION_OPTIONS,
        .options = {text_option(PCAPNG_COMMENT, comment),
                    text_option(PCAPNG_SHB_USERAPPL, application)},
    };

    if (!writer)
        return NULL;
    writer->file = file;
    roce_put_le32(block.head + PCAPNG_SECTION_MAGIC, PCAPNG_BYTE_ORDER_MAGIC);
    roce_put_le16(block.head + PCAPNG_SECTION_MAJOR, 1);
    roce_put_le64(block.head + PCAPNG_SECTION_LENGTH, UINT64_MAX); /* not stated */
    write_block(writer, &block);
    return writer;
}

void roce_writer_describe(struct roce_writer *writer, const struct roce_interface *interface)
{
    writer->interfaces[interface->index].description = *interface;
}

static bool succeeded(int error)
{
    if (error)
        errno = error;
    return !error;
}

bool roce_writer_write(struct roce_writer *writer, const struct roce_frame *frame,
                       const char *comment)
{
    struct written_interface *interface = &writer->interfaces[frame->interface];
    struct block block = {
        .type = PCAPNG_ENHANCED_PACKET,
        .head_size = PCAPNG_PACKET_DATA,
        .data = frame->data,
        .data_size = frame->captured_length,
        .options = {text_option(PCAPNG_COMMENT, comment)},
    };

    if (!interface->written)
        write_interface(writer, interface, frame->link_type);
    set_interface_and_time(&block, interface->id, frame->time_ns);
    roce_put_le32(block.head + PCAPNG_PACKET_CAPTURED_LENGTH, frame->captured_length);
    roce_put_le32(block.head + PCAPNG_PACKET_WIRE_LENGTH, frame->wire_length);
    write_block(writer, &block);
    writer->last_time_ns = frame->time_ns;
    return succeeded(writer->error);
}

bool roce_writer_finish(struct roce_writer *writer)
{
    /* tcpdump cannot open a file that has no interface at all. */
    if (writer->interface_count == 0)
        write_interface(writer, &(struct written_interface){0}, ROCE_LINK_ETHERNET);
    for (size_t i = 0; i < ROCE_MAX_INTERFACES; i++)
        if (writer->interfaces[i].written && writer->interfaces[i].description.drops_known)
            write_drops(writer, &writer->interfaces[i]);

    int error = writer->error;
    if (!error && fflush(writer->file) != 0)
        error = errno;
    free(writer);
    return succeeded(error);
}
