/*
 * The three libraries are called directly. libarchive would read all three, but it discards the
 * last buffer of a gzip file that was cut short, and the end of a capture is what matters most.
 */
#include "decompress.h"

#include "base/bytes.h"
#include "base/macros.h"

#include <lz4frame.h>
#include <stdlib.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW_BITS        (MAX_WBITS + 16) /* 16 selects the gzip wrapper */
#define ZSTD_BLOCK_HEADER_BYTES 3

struct roce_decompressor {
    const struct roce_codec *codec;
    union {
        z_stream gzip;
        ZSTD_DStream *zstd;
        LZ4F_dctx *lz4;
    };
    size_t next_input; /* zstd and lz4: the most that the next call may be given */
    bool at_boundary;
};

struct roce_codec {
    const char *name;
    uint32_t magic, magic_mask; /* little-endian */
    bool (*start)(struct roce_decompressor *);
    const char *(*step)(struct roce_decompressor *, struct roce_transfer *);
    void (*stop)(struct roce_decompressor *);
};

static bool gzip_start(struct roce_decompressor *self)
{
    return inflateInit2(&self->gzip, GZIP_WINDOW_BITS) == Z_OK;
}

static const char *gzip_step(struct roce_decompressor *self, struct roce_transfer *transfer)
{
    z_stream *stream = &self->gzip;

    if (self->at_boundary) {
        /* gzip(1) allows zeros after a member, since tapes and dd(1) pad with them. */
        while (transfer->in < transfer->in_end && *transfer->in == 0)
            transfer->in++;
        if (transfer->in == transfer->in_end)
            return NULL;
        inflateReset(stream);
    }
    stream->next_in = transfer->in;
    stream->avail_in = (uInt)(transfer->in_end - transfer->in);
    stream->next_out = transfer->out;
    stream->avail_out = (uInt)(transfer->out_end - transfer->out);

    int result = inflate(stream, Z_NO_FLUSH);
    transfer->in = stream->next_in;
    transfer->out = stream->next_out;
    self->at_boundary = result == Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return NULL;
    return stream->msg ? stream->msg : zError(result);
}

static void gzip_stop(struct roce_decompressor *self)
{
    inflateEnd(&self->gzip);
}

/*
 * When a zstd or lz4 call fails, it does not report the output of the good blocks before the bad
 * one. So each call gets one block or one header, and none while output is still being flushed.
 */
static size_t rationed_input(const struct roce_decompressor *self,
                             const struct roce_transfer *transfer)
{
    return ROCE_MIN(self->next_input, (size_t)(transfer->in_end - transfer->in));
}

static void finish_block_step(struct roce_decompressor *self, struct roce_transfer *transfer,
                              size_t consumed, size_t produced, size_t hint, size_t header_bytes)
{
    transfer->in += consumed;
    transfer->out += produced;
    if (consumed || produced)
        self->at_boundary = hint == 0;
    if (transfer->out == transfer->out_end)
        self->next_input = 0;
    else
        self->next_input = hint > header_bytes ? hint - header_bytes : 1;
}

static bool zstd_start(struct roce_decompressor *self)
{
    self->zstd = ZSTD_createDStream();
    return self->zstd != NULL;
}

static const char *zstd_step(struct roce_decompressor *self, struct roce_transfer *transfer)
{
    ZSTD_inBuffer in = {transfer->in, rationed_input(self, transfer), 0};
    ZSTD_outBuffer out = {transfer->out, (size_t)(transfer->out_end - transfer->out), 0};
    size_t hint = ZSTD_decompressStream(self->zstd, &out, &in);

    if (ZSTD_isError(hint))
        return ZSTD_getErrorName(hint);
    finish_block_step(self, transfer, in.pos, out.pos, hint, ZSTD_BLOCK_HEADER_BYTES);
    return NULL;
}

static void zstd_stop(struct roce_decompressor *self)
{
    ZSTD_freeDStream(self->zstd);
}

static bool lz4_start(struct roce_decompressor *self)
{
    return !LZ4F_isError(LZ4F_createDecompressionContext(&self->lz4, LZ4F_VERSION));
}

static const char *lz4_step(struct roce_decompressor *self, struct roce_transfer *transfer)
{
    size_t in = rationed_input(self, transfer);
    size_t out = (size_t)(transfer->out_end - transfer->out);
    size_t hint = LZ4F_decompress(self->lz4, transfer->out, &out, transfer->in, &in, NULL);

    if (LZ4F_isError(hint))
        return LZ4F_getErrorName(hint);
    finish_block_step(self, transfer, in, out, hint, LZ4F_BLOCK_HEADER_SIZE);
    return NULL;
}

static void lz4_stop(struct roce_decompressor *self)
{
    LZ4F_freeDecompressionContext(self->lz4);
}

static const struct roce_codec codecs[] = {
    {"gzip", 0x00088B1F, 0x00FFFFFF, gzip_start, gzip_step, gzip_stop},
    {"zstd", ZSTD_MAGICNUMBER, UINT32_MAX, zstd_start, zstd_step, zstd_stop},
    /* pzstd starts its files with a skippable frame. */
    {"zstd", ZSTD_MAGIC_SKIPPABLE_START, ZSTD_MAGIC_SKIPPABLE_MASK, zstd_start, zstd_step,
     zstd_stop},
    {"lz4", 0x184D2204, UINT32_MAX, lz4_start, lz4_step, lz4_stop},
};

const struct roce_codec *roce_codec_for(const uint8_t magic[ROCE_MAGIC_BYTES])
{
    for (size_t i = 0; i < ROCE_COUNT(codecs); i++)
        if ((roce_le32(magic) & codecs[i].magic_mask) == codecs[i].magic)
            return &codecs[i];
    return NULL;
}

const char *roce_codec_name(const struct roce_codec *codec)
{
    return codec->name;
}

struct roce_decompressor *roce_decompressor_new(const struct roce_codec *codec)
{
    struct roce_decompressor *decompressor = calloc(1, sizeof *decompressor);

    if (!decompressor || !codec->start(decompressor)) {
        free(decompressor);
        return NULL;
    }
    decompressor->codec = codec;
    return decompressor;
}

void roce_decompressor_free(struct roce_decompressor *decompressor)
{
    if (decompressor)
        decompressor->codec->stop(decompressor);
    free(decompressor);
}

const char *roce_decompress(struct roce_decompressor *decompressor, struct roce_transfer *transfer)
{
    const char *problem;

    do
        problem = decompressor->codec->step(decompressor, transfer);
    while (!problem && transfer->in < transfer->in_end && transfer->out < transfer->out_end);
    return problem;
}

bool roce_decompressor_at_boundary(const struct roce_decompressor *decompressor)
{
    return decompressor->at_boundary;
}
