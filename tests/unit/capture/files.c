#include "files.h"

#include <criterion/criterion.h>
#include <lz4frame.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

static uint8_t *reserve(struct file *file, size_t size)
{
    if (!file->data || file->size + size > file->capacity) {
        file->capacity = 2 * (file->size + size) + 1;
        file->data = realloc(file->data, file->capacity);
        if (!file->data)
            abort();
    }
    return file->data + file->size;
}

void put_bytes(struct file *file, const void *bytes, size_t size)
{
    memcpy(reserve(file, size), bytes, size);
    file->size += size;
}

void put_number(struct file *file, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        put_bytes(file, &(uint8_t){value >> 8 * (file->big_endian ? size - 1 - i : i)}, 1);
}

void free_file(struct file *file)
{
    free(file->data);
    *file = (struct file){0};
}

static uint8_t payload_byte(size_t length, size_t index)
{
    return (uint8_t)(length * 31 + index * 7 + 1);
}

void put_payload(struct file *file, size_t length)
{
    uint8_t *to = reserve(file, length);

    for (size_t i = 0; i < length; i++)
        to[i] = payload_byte(length, i);
    file->size += length;
}

bool is_payload(const uint8_t *data, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (data[i] != payload_byte(length, i))
            return false;
    return true;
}

void pcap_header(struct file *file, uint32_t magic, uint32_t snap_length, uint32_t link_word)
{
    put_number(file, magic, 4);
    put_number(file, 2, 2);
    put_number(file, 4, 2);
    put_number(file, 0, 8);
    put_number(file, snap_length, 4);
    put_number(file, link_word, 4);
}

void pcap_record_header(struct file *file, uint32_t seconds, uint32_t fraction, uint32_t captured,
                        uint32_t wire)
{
    put_number(file, seconds, 4);
    put_number(file, fraction, 4);
    put_number(file, captured, 4);
    put_number(file, wire, 4);
}

void pcap_record(struct file *file, uint32_t seconds, uint32_t fraction, uint32_t length)
{
    pcap_record_header(file, seconds, fraction, length, length);
    put_payload(file, length);
}

struct file pcap_of(size_t count, uint32_t length, uint32_t first_second, uint32_t step)
{
    struct file file = {0};

    pcap_header(&file, PCAP_MICROSECONDS, 65535, 1);
    for (uint32_t i = 0; i < count; i++)
        pcap_record(&file, first_second + i * step, 0, length + i % 7);
    return file;
}

static void pad(struct file *file)
{
    put_number(file, 0, -file->size % 4);
}

void begin_block(struct file *file, uint32_t type)
{
    file->block_start = file->size;
    put_number(file, type, 4);
    put_number(file, 0, 4);
}

void end_block(struct file *file)
{
    pad(file);
    put_number(file, file->size + 4 - file->block_start, 4);
    memcpy(file->data + file->block_start + 4, file->data + file->size - 4, 4);
}

void begin_interface(struct file *file, uint16_t link_type, uint32_t snap_length)
{
    begin_block(file, 1);
    put_number(file, link_type, 2);
    put_number(file, 0, 2);
    put_number(file, snap_length, 4);
}

void begin_packet(struct file *file, uint32_t interface, uint64_t ticks, uint32_t length)
{
    begin_block(file, 6);
    put_number(file, interface, 4);
    pcap_record(file, ticks >> 32, (uint32_t)ticks, length); /* the same four words */
    pad(file);
}

void begin_statistics(struct file *file, uint32_t interface)
{
    begin_block(file, 5);
    put_number(file, interface, 4);
    put_number(file, 0, 8);
}

void number_option(struct file *file, uint16_t code, uint64_t value, size_t size)
{
    put_number(file, code, 2);
    put_number(file, size, 2);
    put_number(file, value, size);
    pad(file);
}

void text_option(struct file *file, uint16_t code, const char *text)
{
    put_number(file, code, 2);
    put_number(file, strlen(text), 2);
    put_bytes(file, text, strlen(text));
    pad(file);
}

void section_block(struct file *file)
{
    begin_block(file, 0x0A0D0D0A);
    put_number(file, 0x1A2B3C4D, 4);
    put_number(file, 1, 2);
    put_number(file, 0, 2);
    put_number(file, UINT64_MAX, 8);
    end_block(file);
}

void interface_block(struct file *file, uint16_t link_type)
{
    begin_interface(file, link_type, 0);
    end_block(file);
}

void packet_block(struct file *file, uint32_t interface, uint64_t ticks, uint32_t length)
{
    begin_packet(file, interface, ticks, length);
    end_block(file);
}

static size_t gzip(uint8_t *to, size_t room, const uint8_t *data, size_t size)
{
    z_stream stream = {.next_in = data, .avail_in = size, .next_out = to, .avail_out = room};

    cr_assert_eq(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
    cr_assert_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

static size_t zstd(uint8_t *to, size_t room, const uint8_t *data, size_t size)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();

    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t result = ZSTD_compress2(context, to, room, data, size);
    ZSTD_freeCCtx(context);
    return result;
}

static size_t lz4(uint8_t *to, size_t room, const uint8_t *data, size_t size)
{
    LZ4F_preferences_t preferences = {.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled};

    return LZ4F_compressFrame(to, room, data, size, &preferences);
}

void put_compressed(struct file *file, enum codec codec, const uint8_t *data, size_t size)
{
    static size_t (*const compressors[])(uint8_t *, size_t, const uint8_t *,
                                         size_t) = {[GZIP] = gzip, [ZSTD] = zstd, [LZ4] = lz4};
    size_t room = size + size / 8 + 1024;
    size_t written = compressors[codec](reserve(file, room), room, data, size);

    cr_assert_leq(written, room);
    file->size += written;
}
