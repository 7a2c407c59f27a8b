/* The user's settings. Wireshark dissects the capture anew when one changes. */
#ifndef ROCE_PLUGIN_PREFERENCES_H
#define ROCE_PLUGIN_PREFERENCES_H

#include "dissector/packet.h"

struct preferences {
    bool analyze;
    bool strict;
    uint64_t link_speed; /* bits a second, or 0 */
    struct roce_decode_options decode;
};

void preferences_register(void);

/* With the UDP ports that Wireshark hands to its own InfiniBand dissector at the moment. */
struct preferences preferences_read(void);

#endif
