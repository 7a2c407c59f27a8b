/* The datagram transport. Each packet is a whole message, and nothing answers it. */
#ifndef UD_UD_H
#define UD_UD_H

#include "core/transport.h"

extern const struct transport_ops ud_ops;

#endif
