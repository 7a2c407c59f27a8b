#ifndef ROCE_BASE_END_H
#define ROCE_BASE_END_H

/* The end of an array that may be NULL when it is empty: C does not allow adding even 0 to NULL. */
#define ROCE_END(items, count) ((count) ? (items) + (count) : (items))

#endif
