/* Names the files that people hand to a capture reader by mistake. */
#include "source.h"

#define SIGNATURE(offset, bytes, kind)                                                             \
    {                                                                                              \
        offset, sizeof(bytes) - 1, bytes, kind                                                     \
    }
#define CONVERT    "; convert it with editcap"
#define DECOMPRESS "; decompress it first"

static const struct {
    size_t offset, size;
    const char *bytes, *kind;
} signatures[] = {
    SIGNATURE(0, "\3757zXZ", "xz data; pipe it through xz -dc"),
    SIGNATURE(0, "BZh", "bzip2 data; pipe it through bzip2 -dc"),
    SIGNATURE(0, "\x02\x21\x4C\x18", "legacy lz4 data; pipe it through lz4 -dc"),
    SIGNATURE(0, "\x1F\x8B", "gzip data" DECOMPRESS),
    SIGNATURE(0, "\x28\xB5\x2F\xFD", "zstd data" DECOMPRESS),
    SIGNATURE(0, "PK\3\4", "a zip archive; unpack it first"),
    SIGNATURE(0, "7z\xBC\xAF", "a 7-Zip archive; unpack it first"),
    SIGNATURE(257, "ustar", "a tar archive; unpack it first"),
    SIGNATURE(0, "snoop\0\0\0", "a snoop capture" CONVERT),
    SIGNATURE(0, "GMBU", "a Network Monitor capture" CONVERT),
    SIGNATURE(0, "XCP\0", "a NetXRay capture" CONVERT),
    SIGNATURE(0, "\177ver", "an OmniPeek capture" CONVERT),
    SIGNATURE(0, "\177ELF", "a program"),
    SIGNATURE(0, "%PDF", "a PDF document"),
    SIGNATURE(0, "\x89PNG", "a PNG image"),
    SIGNATURE(0, "version https://git-lfs", "a Git LFS pointer; run git lfs pull"),
};

static bool is_text(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (data[i] < ' ' && data[i] != '\t' && data[i] != '\n' && data[i] != '\r')
            return false;
    return true;
}

const char *roce_foreign_file_kind(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < ROCE_COUNT(signatures); i++)
        if (size >= signatures[i].offset + signatures[i].size &&
            memcmp(data + signatures[i].offset, signatures[i].bytes, signatures[i].size) == 0)
            return signatures[i].kind;
    if (size >= ROCE_MAGIC_BYTES && is_text(data, size))
        return "text (tcpdump writes a capture only with -w)";
    return NULL;
}
