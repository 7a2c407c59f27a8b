/* Streaming gzip, zstd and lz4 behind one interface. */
#ifndef ROCE_CAPTURE_DECOMPRESS_H
#define ROCE_CAPTURE_DECOMPRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ROCE_MAGIC_BYTES 4

struct roce_codec;
struct roce_decompressor;

/* A step advances `in` and `out` by what it consumed and produced. */
struct roce_transfer {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_end;
};

/* NULL if the data is not compressed in a known way. */
const struct roce_codec *roce_codec_for(const uint8_t magic[ROCE_MAGIC_BYTES]);
const char *roce_codec_name(const struct roce_codec *codec);

struct roce_decompressor *roce_decompressor_new(const struct roce_codec *codec);
void roce_decompressor_free(struct roce_decompressor *decompressor);

/*
 * Runs until the input is used up or the output is full. Returns NULL, or the library's reason for
 * giving up; what was produced before that is good.
 */
const char *roce_decompress(struct roce_decompressor *decompressor, struct roce_transfer *transfer);

/* Whether the input may end here, which is after a whole member or frame. */
bool roce_decompressor_at_boundary(const struct roce_decompressor *decompressor);

#endif
