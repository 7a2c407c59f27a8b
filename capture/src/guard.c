/*
 * A signal handler has no context but globals, so this file holds the library's only ones. Nothing
 * writes to them unless the program calls roce_reader_guard_mappings().
 */
#include "guard.h"

#include "capture/reader.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each source has one mapping, and the batches in flight keep a few earlier ones. */
#define SLOT_COUNT (8 * ROCE_MAX_INTERFACES)

struct roce_guard_slot {
    _Atomic(atomic_bool *) faulted; /* NULL while the slot is free */
    atomic_uintptr_t start;         /* 0 while the handler must skip the slot */
    atomic_size_t size;
};

static struct roce_guard_slot slots[SLOT_COUNT];
static struct sigaction previous_action;
static size_t page_size;
static atomic_bool installed;

static bool replace_with_zeros(uint8_t *address)
{
    for (int i = 0; i < SLOT_COUNT; i++) {
        uintptr_t start = slots[i].start;
        size_t size = slots[i].size;
        size_t offset = (uintptr_t)address - start;

        /* Another thread may have reused the slot between the two loads. */
        if (!start || offset >= size || start != slots[i].start)
            continue;
        size_t into_page = offset % page_size;
        atomic_store(atomic_load(&slots[i].faulted), true);
        return mmap(address - into_page, size - offset + into_page, PROT_READ,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
    }
    return false;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;

    (void)context;
    if (info->si_code != BUS_ADRERR || !replace_with_zeros(info->si_addr)) {
        sigaction(number, &previous_action, NULL);
        raise(number);
    }
    errno = saved_errno;
}

void roce_reader_guard_mappings(void)
{
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};

    if (installed)
        return;
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    sigemptyset(&action.sa_mask);
    installed = sigaction(SIGBUS, &action, &previous_action) == 0;
}

bool roce_guard_add(const uint8_t *start, size_t size, atomic_bool *faulted,
                    struct roce_guard_slot **slot)
{
    *slot = NULL;
    if (!installed)
        return true;
    for (int i = 0; i < SLOT_COUNT; i++) {
        atomic_bool *unused = NULL;

        if (atomic_compare_exchange_strong(&slots[i].faulted, &unused, faulted)) {
            slots[i].size = size;
            slots[i].start = (uintptr_t)start;
            *slot = &slots[i];
            return true;
        }
    }
    return false;
}

void roce_guard_remove(struct roce_guard_slot *slot)
{
    if (!slot)
        return;
    slot->start = 0;
    slot->faulted = NULL;
}
