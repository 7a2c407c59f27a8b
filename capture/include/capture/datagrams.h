/* What arrives on a UDP socket, as the frames that a capture of it would hold. */
#ifndef ROCE_CAPTURE_DATAGRAMS_H
#define ROCE_CAPTURE_DATAGRAMS_H

#include "capture/live.h"

struct roce_datagrams;

/*
 * Takes over the socket, which is bound and does not block. The frames go to `port`, whichever the
 * socket has. Of the options, the first name and the buffer count. Returns NULL and sets errno.
 */
struct roce_datagrams *roce_datagrams_open(int socket, uint16_t port,
                                           const struct roce_live_options *options);
void roce_datagrams_close(struct roce_datagrams *datagrams);

/* These three are like those for interfaces, of which the socket is one. */
bool roce_datagrams_take(struct roce_datagrams *datagrams, struct roce_batch *batch,
                         int64_t until_ns);
void roce_datagrams_check(struct roce_datagrams *datagrams, struct roce_live_interface *interface);
void roce_datagrams_stop(struct roce_datagrams *datagrams);

#endif
