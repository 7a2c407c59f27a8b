#include "points/survey.h"

#include "base/macros.h"

/* Holds a few jumbo frames, or hundreds that are cut to their headers. */
#define TAIL_BYTES ((size_t)64 << 10)
/* Of each batch on the way to a compressed file's end, since any may be the last. */
#define TAIL_FRAMES 64

static bool next_batch(const struct roce_surveyor *surveyor, struct roce_reader *reader)
{
    const bool is_first = surveyor->batch->count == 0;

    return (is_first || !surveyor->should_stop || !surveyor->should_stop()) &&
           roce_reader_read(reader, surveyor->batch);
}

static void note(const struct roce_surveyor *surveyor, size_t index, struct roce_profile *profile)
{
    struct roce_decode_options decode = surveyor->decode;
    struct roce_packet packet;

    decode.skip_crc = true;
    roce_decode(&decode, &surveyor->batch->frames[index], &packet);
    roce_profile_note(profile, &packet);
}

/* Returns how the reading ended, if it has. */
static enum roce_source_state close_reader(const struct roce_surveyor *surveyor,
                                           struct roce_reader *reader)
{
    const enum roce_source_state state = roce_reader_state(reader);

    roce_batch_release(surveyor->batch);
    roce_reader_close(reader);
    return state;
}

bool roce_survey_head(const struct roce_surveyor *surveyor, const char *path,
                      struct roce_survey *survey, struct roce_capture_error *error)
{
    struct roce_reader *reader = roce_reader_open(&path, 1, surveyor->filter, error);
    struct roce_profile *profile = &survey->profile;

    if (!reader)
        return false;
    while (profile->rdma_packets < ROCE_PROFILE_HEAD && next_batch(surveyor, reader))
        for (size_t i = 0; i < surveyor->batch->count && profile->rdma_packets < ROCE_PROFILE_HEAD;
             i++)
            note(surveyor, i, profile);
    survey->has_end = profile->rdma_packets < ROCE_PROFILE_HEAD;
    close_reader(surveyor, reader);
    return true;
}

/* False if it skipped ahead and found no sound end there. */
static bool read_tail(const struct roce_surveyor *surveyor, const char *path, bool may_skip,
                      struct roce_profile *tail)
{
    struct roce_capture_error error;
    struct roce_reader *reader = roce_reader_open(&path, 1, surveyor->filter, &error);

    if (!reader)
        return true;
    const bool skipped = may_skip && roce_reader_skip_to_tail(reader, TAIL_BYTES);

    while (next_batch(surveyor, reader)) {
        const size_t count = surveyor->batch->count;

        for (size_t i = skipped ? 0 : count - ROCE_MIN(count, TAIL_FRAMES); i < count; i++)
            note(surveyor, i, tail);
    }
    return (close_reader(surveyor, reader) == ROCE_SOURCE_COMPLETE && tail->frames) || !skipped;
}

void roce_survey_end(const struct roce_surveyor *surveyor, const char *path,
                     struct roce_survey *survey)
{
    struct roce_profile tail = {0};

    if (survey->has_end)
        return;
    if (!read_tail(surveyor, path, true, &tail)) {
        tail = (struct roce_profile){0};
        read_tail(surveyor, path, false, &tail);
    }
    roce_profile_merge(&survey->profile, &tail);
    survey->has_end = true;
}
