/* Telling a new connection on an old QP number from a gap or a resend in the old one. */
#ifndef ENGINE_REUSE_H
#define ENGINE_REUSE_H

#include "half.h"

/* No window is this wide, and a random starting PSN falls within it once in 128 times. */
#define PSN_LEAP 65536

/*
 * For a packet that is out of sequence. Returns the half that it belongs to, or NULL if the old
 * connection has been concluded and the packet needs a new half.
 */
struct half *reuse_check(struct step *step, struct half *half);

#endif
