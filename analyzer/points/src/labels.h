/* Which mirror session a frame belongs to. */
#ifndef ROCE_POINTS_LABELS_H
#define ROCE_POINTS_LABELS_H

#include "points/router.h"

/* As the decoder's `mirror_session`, so 0 for a frame that came through no mirror. */
uint32_t roce_session_of(const struct roce_decode_options *decode, const struct roce_frame *frame);

/* Fills the strands, but for their points. Any beyond the cap count as the last. */
void roce_routing_label(struct roce_routing *labels, const struct roce_decode_options *decode,
                        const struct roce_batch *batch);

#endif
