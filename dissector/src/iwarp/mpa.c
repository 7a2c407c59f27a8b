/* MPA: set-up frames, and the framing of FPDUs with markers and a CRC. */
#include <isa-l/crc.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/iwarp.h"

#define SETUP_MARKERS      0x80
#define SETUP_CRC          0x40
#define SETUP_REJECTED     0x20
#define SETUP_ENHANCED     0x10
#define SETUP_PEER_TO_PEER 0x80

#define POINTER_MASK 0xFFFC

static bool is_reply(const uint8_t *bytes)
{
    return memcmp(bytes, "MPA ID Rep Frame", ROCE_MPA_KEY_SIZE) == 0;
}

bool roce_mpa_has_key(const uint8_t *bytes, size_t size)
{
    return size >= ROCE_MPA_KEY_SIZE &&
           (memcmp(bytes, "MPA ID Req Frame", ROCE_MPA_KEY_SIZE) == 0 || is_reply(bytes));
}

bool roce_mpa_setup_decode(const uint8_t *bytes, size_t size, struct roce_mpa_setup *setup)
{
    if (size < ROCE_MPA_SETUP_SIZE || !roce_mpa_has_key(bytes, size))
        return false;

    uint8_t flags = bytes[16];

    *setup = (struct roce_mpa_setup){
        .is_reply = is_reply(bytes),
        .wants_markers = flags & SETUP_MARKERS,
        .wants_crc = flags & SETUP_CRC,
        .rejects = is_reply(bytes) && (flags & SETUP_REJECTED),
        .revision = bytes[17],
        .private_length = roce_be16(bytes + 18),
    };
    setup->enhanced = (flags & SETUP_ENHANCED) && setup->revision >= 2 &&
                      setup->private_length >= ROCE_MPA_ENHANCED_SIZE;
    setup->peer_to_peer = setup->enhanced && size > ROCE_MPA_SETUP_SIZE &&
                          (bytes[ROCE_MPA_SETUP_SIZE] & SETUP_PEER_TO_PEER);
    return true;
}

void roce_fpdu_begin(struct roce_fpdu_reader *reader, bool has_markers, uint32_t phase, bool sums)
{
    memset(reader, 0, offsetof(struct roce_fpdu_reader, head));
    reader->sum = UINT32_MAX;
    reader->phase = (uint16_t)(phase % ROCE_MPA_MARKER_INTERVAL);
    reader->has_markers = has_markers;
    reader->sums = sums;
}

static void add_to_sum(struct roce_fpdu_reader *reader, const uint8_t *bytes, uint32_t size)
{
    /* ISA-L only reads the buffer, but does not declare it const. */
    union {
        const uint8_t *given;
        uint8_t *taken;
    } buffer = {bytes};

    if (reader->sums && !reader->has_unseen)
        reader->sum = crc32_iscsi(buffer.taken, (int)size, reader->sum);
}

static void check_marker(struct roce_fpdu_reader *reader)
{
    uint32_t pointer = roce_be16(reader->marker + 2) & POINTER_MASK;
    uint32_t distance = reader->taken ? reader->walked - ROCE_MPA_MARKER_SIZE : 0;

    /* Senders differ on whether an FPDU that opens with a marker begins there. */
    bool agrees = pointer == (distance & POINTER_MASK) ||
                  (reader->opened_by_marker && pointer == distance + ROCE_MPA_MARKER_SIZE);

    reader->marker_agrees |= agrees && pointer;
    reader->marker_disagrees |= !agrees;
}

static uint32_t read_marker(struct roce_fpdu_reader *reader, const uint8_t *bytes, uint32_t size)
{
    size = ROCE_MIN(size, ROCE_MPA_MARKER_SIZE - (uint32_t)reader->phase);
    reader->opened_by_marker |= !reader->taken;
    reader->walked += reader->taken ? size : 0;
    if (!bytes)
        return size;
    memcpy(reader->marker + reader->phase, bytes, size);
    add_to_sum(reader, bytes, size);
    if (reader->phase + size == ROCE_MPA_MARKER_SIZE && (!reader->has_unseen || !reader->phase))
        check_marker(reader);
    return size;
}

static void keep_head(struct roce_fpdu_reader *reader, const uint8_t *bytes, uint32_t size)
{
    if (reader->held != reader->taken)
        return;
    size = ROCE_MIN(size, ROCE_FPDU_HEAD_SIZE - (uint32_t)reader->held);
    memcpy(reader->head + reader->held, bytes, size);
    reader->held = (uint8_t)(reader->held + size);
}

/* Reads on in one of three parts: the length, the padded DDP segment and the CRC. */
static uint32_t read_part(struct roce_fpdu_reader *reader, const uint8_t *bytes, uint32_t size)
{
    uint32_t summed = reader->size ? reader->size - ROCE_MPA_CRC_SIZE : ROCE_MPA_LENGTH_SIZE;
    bool in_crc = reader->taken >= summed;

    size = ROCE_MIN(size, (in_crc ? reader->size : summed) - reader->taken);
    if (reader->has_markers)
        size = ROCE_MIN(size, ROCE_MPA_MARKER_INTERVAL - (uint32_t)reader->phase);
    if (bytes && in_crc) {
        memcpy(reader->crc + (reader->taken - summed), bytes, size);
    } else if (bytes) {
        keep_head(reader, bytes, size);
        add_to_sum(reader, bytes, size);
    }
    reader->taken += size;
    reader->walked += size;
    if (!reader->size && reader->taken == ROCE_MPA_LENGTH_SIZE)
        reader->size =
            ((ROCE_MPA_LENGTH_SIZE + roce_be16(reader->head) + 3U) & ~3U) + ROCE_MPA_CRC_SIZE;
    return size;
}

uint32_t roce_fpdu_read(struct roce_fpdu_reader *reader, const uint8_t *bytes, uint32_t size)
{
    uint32_t used = 0;

    while (used < size && !roce_fpdu_is_whole(reader)) {
        bool at_marker = reader->has_markers && reader->phase < ROCE_MPA_MARKER_SIZE;

        if (!bytes && !at_marker && !reader->size)
            break;
        reader->has_unseen |= !bytes;

        uint32_t step =
            (at_marker ? read_marker : read_part)(reader, bytes ? bytes + used : NULL, size - used);

        reader->phase = (uint16_t)((reader->phase + step) % ROCE_MPA_MARKER_INTERVAL);
        used += step;
    }
    return used;
}

uint32_t roce_fpdu_remaining(const struct roce_fpdu_reader *reader)
{
    struct roce_fpdu_reader ahead = *reader;

    return reader->size ? roce_fpdu_read(&ahead, NULL, UINT32_MAX) : 0;
}

enum roce_crc roce_fpdu_crc_status(const struct roce_fpdu_reader *reader)
{
    if (!reader->sums)
        return ROCE_CRC_UNCHECKED;
    if (reader->has_unseen)
        return ROCE_CRC_CUT;
    return roce_le32(reader->crc) == roce_fpdu_expected_crc(reader) ? ROCE_CRC_OK : ROCE_CRC_BAD;
}
