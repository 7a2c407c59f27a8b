/* What the two decoders' ways through the prepare stage have in common. */
#ifndef FLOW_SORTING_H
#define FLOW_SORTING_H

#include "flow/prepare.h"
#include "key.h"

/* So few that their headers are still in the nearest cache for a second look. */
#define RUN_FRAMES 64

/* prepare_fast.c. Takes at most RUN_FRAMES from `first` on, and returns where it stopped. */
size_t prepare_fast_run(struct sorted_frames *sorted, const struct roce_frame *frames, size_t first,
                        size_t end);

/* notes.c. A station's search begins at `at`. */
void add_note(struct sorted_frames *sorted, struct link_note note);
void forget_stations(struct sorted_frames *sorted);
void note_station(struct sorted_frames *sorted, size_t index, uint64_t station, size_t at);
void see_mirror(struct sorted_frames *sorted, const struct roce_frame *frame, size_t index,
                uint32_t session, uint32_t sequence);

/* The place for one more item; NULL if memory is short. */
ROCE_INLINE void *append(struct sorted_frames *sorted, struct roce_array *array, size_t size)
{
    if (ROCE_UNLIKELY(array->count == array->capacity) && !roce_array_grow(array, size)) {
        sorted->out_of_memory = true;
        return NULL;
    }
    return (char *)array->items + array->count++ * size;
}

/* Returns a hash of it. */
ROCE_INLINE uint16_t see_station(struct sorted_frames *sorted, size_t index, uint16_t interface,
                                 uint64_t mac)
{
    uint64_t station = mac << 16 | (interface + 1u);
    uint64_t hash = station * HASH_GOLDEN >> 48;
    size_t place = hash / ((UINT16_MAX + 1) / STATIONS_CACHED);

    if (ROCE_UNLIKELY(sorted->stations[place] != station))
        note_station(sorted, index, station, place);
    return (uint16_t)hash;
}

ROCE_INLINE void see_stations(struct sorted_frames *sorted, struct passages *passages, size_t index,
                              uint16_t interface, uint64_t source_mac, uint64_t dest_mac)
{
    size_t at = PASSAGES_KEPT + index;

    passages->stations[PASSAGE_FROM][at] = see_station(sorted, index, interface, source_mac);
    passages->stations[PASSAGE_TO][at] = see_station(sorted, index, interface, dest_mac);
}

/* Hashes the fields that a mirror does not rewrite. The ICRC is compared by itself. */
ROCE_INLINE uint64_t fingerprint_of(uint64_t ends, const struct prepared *packet, uint16_t port)
{
    uint64_t place = (uint64_t)packet->ip_id << 32 | packet->psn << 8 | packet->opcode;
    uint64_t headers = ends + place + ((uint32_t)port << 16 | packet->payload) * HASH_OTHER;
    uint64_t detail = ((uint64_t)packet->rkey << 32 | packet->dma_length) * HASH_GOLDEN;

    return headers << 16 | detail >> 48 | 1;
}

#endif
