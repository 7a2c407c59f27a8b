/* Datagrams with every kind of sample and record that is read. */
#include "seeds.h"
#include "support/builder.h"

#define HEADER_BYTES 96

static void write_words(FILE *file, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        WRITE_BYTES(file, (uint8_t)(words[i] >> 24), (uint8_t)(words[i] >> 16),
                    (uint8_t)(words[i] >> 8), (uint8_t)words[i]);
}

#define WRITE_WORDS(file, ...)                                                                     \
    write_words(file, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4)

/* A datagram of one sample, up to that sample's body. */
static void begin(FILE *file, uint32_t sequence, uint32_t format, uint32_t size)
{
    WRITE_BYTES(file, (uint8_t)((36 + size) >> 8), (uint8_t)(36 + size));
    WRITE_WORDS(file, 5, 1, 0xC0000201 + sequence % 2, 0, sequence / 2, sequence, 1, format, size);
}

/* Its count of records, and those: 172 bytes. */
static void write_records(FILE *file, uint32_t psn)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];
    struct roce_frame frame = build_transport(
        buffer, &(struct build_path){0},
        &(struct build_transport){.opcode = OP_WRITE_MIDDLE, .psn = psn, .payload_length = 1024});

    WRITE_WORDS(file, 4, 1, 16 + HEADER_BYTES, 1, frame.wire_length + 4, 4, HEADER_BYTES);
    fwrite(frame.data, 1, HEADER_BYTES, file);
    WRITE_WORDS(file, 1039, 4, 900, 1040, 4, 70000, 1041, 16, 1, 0x62000000, 4, 0x7461696C);
}

void write_sflow_datagrams(FILE *file)
{
    for (uint32_t i = 0; i < 16; i += 4) {
        begin(file, i, 1, 28 + 172);
        WRITE_WORDS(file, i, 1, 100, 100 * i, 0, 1, 2);
        write_records(file, 100 * i);
        begin(file, i + 1, 3, 40 + 172);
        WRITE_WORDS(file, i, 0, 1, 100, 100 * i, 0, 0, 1, 0, 2);
        write_records(file, 100 * i + 7);
        begin(file, i + 2, 5, 28 + 172);
        WRITE_WORDS(file, i, 0, 1, 0, 1, 2, 259 + i / 4);
        write_records(file, 100 * i + 9);
        begin(file, i + 3, 2, 152);
        WRITE_WORDS(file, i + 1, 1, 3, 1, 88, 1, 6, 23, 0, 1, 3, 0, 1000 * i, 0, 0, 0, i, i, 0, 0,
                    1000 * i, 0, 0, 0, i, 0, 0, 11, 20, i, i, 0, i, 0, 1005, 8, 4, 0x73777031);
    }
}
