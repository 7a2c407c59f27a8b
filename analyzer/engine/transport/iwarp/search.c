/*
 * Finding the next FPDU after a hole. Whatever opens like one is a candidate, and is read to its
 * end beside the others; the first that its CRC or a marker bears out is taken.
 */
#include <stdlib.h>

#include "base/bytes.h"
#include "stream.h"

enum outcome {
    REFUTED,
    OPEN,
    CONFIRMED
};

static enum outcome outcome_of(const struct framer *framer, const struct reading *candidate)
{
    const struct roce_fpdu_reader *reader = &candidate->reader;
    struct roce_fpdu fpdu;
    bool decoded = roce_fpdu_decode(reader, &fpdu);

    if (reader->marker_disagrees || roce_fpdu_is_garbage(reader) ||
        (decoded ? !roce_fpdu_is_regular(reader, &fpdu) : reader->has_unseen))
        return REFUTED;
    if (!roce_fpdu_is_whole(reader))
        return OPEN;

    enum roce_crc status = roce_fpdu_crc_status(reader);

    if (status == ROCE_CRC_OK || reader->marker_agrees)
        return CONFIRMED;
    if (status == ROCE_CRC_BAD && framer->has_crc)
        return REFUTED;

    /* Senders begin a segment with an FPDU where they can, and leave an unused CRC at zero. */
    return candidate->opens_segment || (status == ROCE_CRC_BAD && !roce_le32(reader->crc))
               ? CONFIRMED
               : REFUTED;
}

/* Returns where in the chunk a confirmed candidate ends, or 0. */
static uint32_t feed_candidates(struct framer *framer, const struct chunk *chunk)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < framer->candidate_count; i++) {
        struct reading *candidate = &framer->candidates[i];
        uint32_t used = reading_feed(candidate, chunk);
        enum outcome outcome = outcome_of(framer, candidate);

        if (outcome == CONFIRMED) {
            framer->reading = *candidate;
            framer->candidate_count = 0;
            return used;
        }
        if (outcome == OPEN)
            framer->candidates[kept++] = *candidate;
    }
    framer->candidate_count = kept;
    return 0;
}

static void keep_candidate(struct shard *shard, struct framer *framer,
                           const struct reading *candidate)
{
    if (!framer->candidates)
        framer->candidates = calloc(STREAM_CANDIDATES, sizeof *framer->candidates);
    if (shard_check(shard, framer->candidates) && framer->candidate_count < STREAM_CANDIDATES)
        framer->candidates[framer->candidate_count++] = *candidate;
}

static bool may_begin(const struct framer *framer, const struct chunk *chunk, uint32_t at)
{
    uint32_t phase = (chunk->sequence + at - framer->origin) % ROCE_MPA_MARKER_INTERVAL;

    if (!framer->has_markers || phase > ROCE_MPA_MARKER_SIZE)
        return roce_fpdu_may_open(chunk->bytes + at);
    return !phase && !roce_be16(chunk->bytes + at + 2);
}

uint32_t search_feed(struct step *step, struct framer *framer, const struct chunk *chunk,
                     bool opens_segment)
{
    uint32_t found = feed_candidates(framer, chunk);
    uint32_t stride = framer->has_origin ? 4 : 1; /* every FPDU is a multiple of 4 bytes */
    unsigned tries = 0;

    if (found)
        return found;
    for (uint32_t at = (framer->origin - chunk->sequence) % stride;
         at + 4 <= chunk->captured && tries < TRIES_PER_CHUNK; at += stride) {
        if (!may_begin(framer, chunk, at))
            continue;

        struct chunk rest = chunk_after(*chunk, at);
        struct reading candidate = {.opens_segment = opens_segment && !at};

        tries++;
        framer_open(framer, &candidate, &rest, true);

        uint32_t used = reading_feed(&candidate, &rest);
        enum outcome outcome = outcome_of(framer, &candidate);

        if (outcome == CONFIRMED) {
            framer->reading = candidate;
            framer->candidate_count = 0;
            return at + used;
        }
        if (outcome == OPEN)
            keep_candidate(step->shard, framer, &candidate);
    }
    return chunk->length;
}
