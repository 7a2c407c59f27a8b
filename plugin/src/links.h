/* Keeping the engine's relations between frames, at both of their ends. */
#ifndef ROCE_PLUGIN_LINKS_H
#define ROCE_PLUGIN_LINKS_H

#include "record.h"

void links_add(const struct roce_relation_event *link);

/* A CM request comes before its connection, and joins it with the reply. Takes any record. */
void links_adopt_request(const struct record *reply);

#endif
