/* Builds capture files in memory, without the help of the code under test. */
#ifndef ROCE_TESTS_CAPTURE_FILES_H
#define ROCE_TESTS_CAPTURE_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PCAP_MICROSECONDS 0xA1B2C3D4
#define PCAP_NANOSECONDS  0xA1B23C4D
#define SECOND            INT64_C(1000000000)

struct file {
    uint8_t *data;
    size_t size, capacity;
    bool big_endian;
    size_t block_start;
};

enum codec {
    GZIP,
    ZSTD,
    LZ4,
    CODEC_COUNT
};

void put_bytes(struct file *file, const void *bytes, size_t size);
void put_number(struct file *file, uint64_t value, size_t size);
void free_file(struct file *file);

/* A packet's bytes follow from its length, so a test can tell that they are the right ones. */
void put_payload(struct file *file, size_t length);
bool is_payload(const uint8_t *data, size_t length);

void pcap_header(struct file *file, uint32_t magic, uint32_t snap_length, uint32_t link_word);
void pcap_record_header(struct file *file, uint32_t seconds, uint32_t fraction, uint32_t captured,
                        uint32_t wire);
void pcap_record(struct file *file, uint32_t seconds, uint32_t fraction, uint32_t length);
/* Ethernet; packet i is at second `first_second + i * step` and `length + i % 7` bytes long. */
struct file pcap_of(size_t count, uint32_t length, uint32_t first_second, uint32_t step);

/* The begin_ functions leave the block open for options. */
void begin_block(struct file *file, uint32_t type);
void begin_interface(struct file *file, uint16_t link_type, uint32_t snap_length);
void begin_packet(struct file *file, uint32_t interface, uint64_t ticks, uint32_t length);
void begin_statistics(struct file *file, uint32_t interface);
void number_option(struct file *file, uint16_t code, uint64_t value, size_t size);
void text_option(struct file *file, uint16_t code, const char *text);
void end_block(struct file *file);

void section_block(struct file *file);
void interface_block(struct file *file, uint16_t link_type);
void packet_block(struct file *file, uint32_t interface, uint64_t ticks, uint32_t length);

/* Appends one gzip member, or one frame with a checksum. */
void put_compressed(struct file *file, enum codec codec, const uint8_t *data, size_t size);

#endif
