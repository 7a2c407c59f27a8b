#ifndef ROCE_DISSECTOR_NAMES_H
#define ROCE_DISSECTOR_NAMES_H

#include "base/macros.h"

/* An entry of an array of names, or `otherwise` where it has none. */
#define NAME_IN(names, index, otherwise)                                                           \
    ((unsigned)(index) < ROCE_COUNT(names) && (names)[index] ? (names)[index] : (otherwise))

#endif
