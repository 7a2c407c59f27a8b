/* What the prepare stage leaves for the link stage. */
#include "sorting.h"

void add_note(struct sorted_frames *sorted, struct link_note note)
{
    struct link_note *place = append(sorted, &sorted->notes, sizeof note);

    if (place)
        *place = note;
}

void forget_stations(struct sorted_frames *sorted)
{
    memset(sorted->stations, 0, sizeof sorted->stations);
    sorted->station_count = 0;
}

void note_station(struct sorted_frames *sorted, size_t index, uint64_t station, size_t at)
{
    if (sorted->station_count == STATIONS_CACHED / 2)
        forget_stations(sorted);
    for (; sorted->stations[at]; at = (at + 1) % STATIONS_CACHED) {
        if (sorted->stations[at] == station)
            return;
    }
    sorted->stations[at] = station;
    sorted->station_count++;
    add_note(sorted, (struct link_note){NOTE_STATION, (uint32_t)index, .mac = station >> 16});
}

void see_mirror(struct sorted_frames *sorted, const struct roce_frame *frame, size_t index,
                uint32_t session, uint32_t sequence)
{
    struct link_note *open =
        sorted->open_run ? (struct link_note *)sorted->notes.items + sorted->open_run - 1 : NULL;

    if (open && open->run.session == session && open->index + open->run.frames == index &&
        open->run.sequence + open->run.frames == sequence &&
        frame[-1].number + 1 == frame->number) {
        open->run.frames++;
        return;
    }
    add_note(sorted,
             (struct link_note){NOTE_MIRROR_RUN, (uint32_t)index, .run = {session, sequence, 1}});
    sorted->open_run = sorted->out_of_memory ? 0 : sorted->notes.count;
}
