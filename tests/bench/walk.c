/* The benchmark's floor: maps a file from the generator, and counts its records. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/bytes.h"

enum {
    PCAP_HEADER_SIZE = 24,
    PCAP_RECORD_SIZE = 16,
    SMALLEST_BLOCK = 12,
    PACKET_BLOCK = 6
};

#define PCAPNG_MAGIC 0x0A0D0D0A

static uint64_t walk_pcap(const uint8_t *file, size_t size)
{
    uint64_t packets = 0;
    for (size_t at = PCAP_HEADER_SIZE; at + PCAP_RECORD_SIZE <= size; packets++)
        at += (size_t)PCAP_RECORD_SIZE + roce_le32(file + at + 8);
    return packets;
}

static uint64_t walk_pcapng(const uint8_t *file, size_t size)
{
    uint64_t packets = 0;
    for (size_t at = 0; at + SMALLEST_BLOCK <= size;) {
        uint32_t length = roce_le32(file + at + 4);
        if (length < SMALLEST_BLOCK)
            errx(2, "the block at byte %zu is too short", at);
        packets += roce_le32(file + at) == PACKET_BLOCK;
        at += length;
    }
    return packets;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "give one capture file");
    struct stat status;
    int descriptor = open(argv[1], O_RDONLY);
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        err(2, "%s", argv[1]);
    size_t size = (size_t)status.st_size;
    if (size < PCAP_HEADER_SIZE)
        errx(2, "%s is too short to be a capture", argv[1]);
    const uint8_t *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (file == MAP_FAILED)
        err(2, "%s", argv[1]);

    printf("%" PRIu64 "\n",
           roce_le32(file) == PCAPNG_MAGIC ? walk_pcapng(file, size) : walk_pcap(file, size));
    return 0;
}
