/* Keeping the engine's relations between frames, at both of their ends. */
#ifndef ROCE_PLUGIN_LINKS_H
#define ROCE_PLUGIN_LINKS_H

#include "engine/engine.h"

void links_add(const struct roce_relation_event *link);

#endif
