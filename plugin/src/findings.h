/* Attaching the engine's findings to the records of the frames that they cite. */
#ifndef ROCE_PLUGIN_FINDINGS_H
#define ROCE_PLUGIN_FINDINGS_H

#include "session.h"

struct finding {
    enum roce_finding_kind kind;
    enum roce_severity severity;
    uint64_t frames[ROCE_OCCURRENCE_FRAMES]; /* serial numbers, then zeros */
    const char *title;
    const char *detail;
    const char *advice;
    const struct record *anchor; /* the one frame that carries the expert item */
};

/*
 * The anchor is the first frame of the evidence. If the frame being dissected, `current_serial`,
 * is among it, that one is taken instead, so that a single pass shows the finding too.
 */
void findings_attach(const struct roce_occurrence *occurrence, uint32_t current_serial);

/* Those of the snapshot that are not attached yet. */
void findings_attach_rest(const struct roce_snapshot *snapshot);

/* The worst finding that is anchored in the frame, or NULL. */
const struct finding *findings_worst(const struct record *record);

#define FOR_EACH_FINDING(entry, record)                                                            \
    for (wmem_list_frame_t * (entry) = (record)->findings ? wmem_list_head((record)->findings)     \
                                                          : NULL;                                  \
         (entry); (entry) = wmem_list_frame_next(entry))

#endif
