/* A look at the two ends of a file, before it is analysed. */
#ifndef ROCE_POINTS_SURVEY_H
#define ROCE_POINTS_SURVEY_H

#include "capture/reader.h"
#include "points/profile.h"

/* Each thread needs its own. */
struct roce_surveyor {
    const char *filter;
    struct roce_decode_options decode;
    struct roce_batch *batch;
    bool (*should_stop)(void); /* asked between batches; may be NULL */
};

/* All zeros is ready to be filled. */
struct roce_survey {
    struct roce_profile profile;
    bool has_end; /* the profile covers the file's last frames too */
};

/* Reads up to the end of the head. False, and fills `error`, if the file cannot be opened. */
bool roce_survey_head(const struct roce_surveyor *surveyor, const char *path,
                      struct roce_survey *survey, struct roce_capture_error *error);

/* After that. A compressed file has to be read through for this. */
void roce_survey_end(const struct roce_surveyor *surveyor, const char *path,
                     struct roce_survey *survey);

#endif
