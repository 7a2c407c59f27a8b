/* Turning a captured frame into the one that an extract holds. */
#ifndef ROCE_EXTRACT_REWRITE_H
#define ROCE_EXTRACT_REWRITE_H

#include "engine/engine.h"

/* All zeros is valid. */
struct roce_rewriter {
    bool headers_only;
    bool unwrap;
    uint8_t *buffer;
    size_t capacity;
};

/*
 * Link type 247 always becomes ERF. `frame` is valid until the next call, and no longer than the
 * packet. False if memory is short.
 */
bool roce_rewrite(struct roce_rewriter *rewriter, const struct roce_packet *packet,
                  struct roce_frame *frame);
void roce_rewriter_free(struct roce_rewriter *rewriter);

#endif
