/* What a file holds that an output is about to replace. A capture may be the only one there is. */
#ifndef ROCE_CAPTURE_EXISTING_H
#define ROCE_CAPTURE_EXISTING_H

#include <stdbool.h>

/* How the comment of a file that `rocescope extract` wrote begins. */
#define ROCE_EXTRACT_MARK "An extract. In packet comments, #N is frame N of the original capture."

enum roce_existing {
    ROCE_EXISTING_NO_CAPTURE, /* no regular file, or one with text */
    ROCE_EXISTING_BINARY,     /* may be a capture: compressed, or in another program's format */
    ROCE_EXISTING_CAPTURE,    /* pcap or pcapng, or named so and not yet written to */
    ROCE_EXISTING_EXTRACT,    /* was cut from a capture, and can be cut again */
};

enum roce_existing roce_existing_file(const char *path);

/* Such as "a.pcap", "a.pcapng.zst", or tcpdump's "a.pcap07". */
bool roce_is_capture_name(const char *path);

#endif
