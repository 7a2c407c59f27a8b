/* Has the kernel divide an interface's frames among packet sockets, by host pair. */
#ifndef ROCE_CAPTURE_FANOUT_H
#define ROCE_CAPTURE_FANOUT_H

#include <stdbool.h>

#define ROCE_FANOUT_NEW (-1)

/* Joins `*group`, or founds one and stores its id there. Sets errno on failure. */
bool roce_fanout_join(int fd, int *group);

#endif
