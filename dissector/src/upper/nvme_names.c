/* NVMe's commands and statuses in words. */
#include <stddef.h>

#include "dissector/nvme.h"
#include "names.h"

struct name {
    uint16_t number;
    const char *text;
};

static const struct name io_commands[] = {
    {0x00, "Flush"},
    {0x01, "Write"},
    {0x02, "Read"},
    {0x04, "Write Uncorrectable"},
    {0x05, "Compare"},
    {0x08, "Write Zeroes"},
    {0x09, "Dataset Management"},
    {0x0C, "Verify"},
    {0x0D, "Reservation Register"},
    {0x0E, "Reservation Report"},
    {0x11, "Reservation Acquire"},
    {0x15, "Reservation Release"},
    {0x19, "Copy"},
    {0x79, "Zone Management Send"},
    {0x7A, "Zone Management Receive"},
    {0x7D, "Zone Append"},
};

static const struct name admin_commands[] = {
    {0x02, "Get Log Page"},
    {0x06, "Identify"},
    {0x08, "Abort"},
    {0x09, "Set Features"},
    {0x0A, "Get Features"},
    {0x0C, "Asynchronous Event Request"},
    {0x0D, "Namespace Management"},
    {0x10, "Firmware Commit"},
    {0x11, "Firmware Image Download"},
    {0x14, "Device Self-test"},
    {0x15, "Namespace Attachment"},
    {0x18, "Keep Alive"},
    {0x19, "Directive Send"},
    {0x1A, "Directive Receive"},
    {0x80, "Format NVM"},
    {0x81, "Security Send"},
    {0x82, "Security Receive"},
    {0x84, "Sanitize"},
    {0x86, "Get LBA Status"},
};

static const struct name fabrics_commands[] = {
    {0x00, "Property Set"},           {0x01, "Connect"},
    {0x04, "Property Get"},           {0x05, "Authentication Send"},
    {0x06, "Authentication Receive"}, {0x08, "Disconnect"},
};

static const struct name fabrics_statuses[] = {
    {0x180, "incompatible Connect format"},
    {0x181, "controller busy"},
    {0x182, "invalid Connect parameters"},
    {0x183, "restart discovery"},
    {0x184, "host not allowed"},
    {0x185, "invalid queue type"},
};

static const struct name statuses[] = {
    {0x000, "success"},
    {0x001, "invalid opcode"},
    {0x002, "invalid field in the command"},
    {0x003, "command ID conflict"},
    {0x004, "data transfer error"},
    {0x005, "aborted by a power loss"},
    {0x006, "internal error"},
    {0x007, "aborted on request"},
    {0x008, "aborted as its queue was deleted"},
    {0x009, "aborted as its fused command failed"},
    {0x00A, "aborted as its fused command is missing"},
    {0x00B, "invalid namespace or format"},
    {0x00C, "command sequence error"},
    {0x00D, "invalid SGL segment descriptor"},
    {0x00E, "invalid number of SGL descriptors"},
    {0x00F, "invalid data SGL length"},
    {0x010, "invalid metadata SGL length"},
    {0x011, "invalid SGL descriptor type"},
    {0x014, "atomic write unit exceeded"},
    {0x015, "operation denied"},
    {0x016, "invalid SGL offset"},
    {0x018, "inconsistent host identifier format"},
    {0x019, "keep-alive timer expired"},
    {0x01A, "invalid keep-alive timeout"},
    {0x01B, "aborted by a preempt"},
    {0x01C, "sanitize failed"},
    {0x01D, "sanitize in progress"},
    {0x020, "namespace is write protected"},
    {0x021, "command interrupted"},
    {0x022, "transient transport error"},
    {0x080, "block address out of range"},
    {0x081, "capacity exceeded"},
    {0x082, "namespace not ready"},
    {0x083, "reservation conflict"},
    {0x084, "format in progress"},
    {0x101, "invalid queue ID"},
    {0x102, "invalid queue size"},
    {0x103, "too many Abort commands"},
    {0x105, "too many asynchronous event requests"},
    {0x106, "invalid firmware slot"},
    {0x107, "invalid firmware image"},
    {0x109, "invalid log page"},
    {0x10A, "invalid format"},
    {0x10D, "feature cannot be saved"},
    {0x10E, "feature cannot be changed"},
    {0x10F, "feature is not for a namespace"},
    {0x115, "too little capacity for the namespace"},
    {0x118, "namespace already attached"},
    {0x11A, "namespace not attached"},
    {0x180, "conflicting attributes"},
    {0x181, "invalid protection information"},
    {0x182, "write to a read-only range"},
    {0x183, "command size limit exceeded"},
    {0x190, "restart discovery"},
    {0x191, "authentication required"},
    {0x1B8, "zone boundary error"},
    {0x1B9, "zone is full"},
    {0x1BA, "zone is read-only"},
    {0x1BB, "zone is offline"},
    {0x1BC, "invalid write to a zone"},
    {0x1BD, "too many active zones"},
    {0x1BE, "too many open zones"},
    {0x1BF, "invalid zone state transition"},
    {0x280, "write fault"},
    {0x281, "unrecovered read error"},
    {0x282, "end-to-end guard check error"},
    {0x283, "end-to-end application tag check error"},
    {0x284, "end-to-end reference tag check error"},
    {0x285, "compare failure"},
    {0x286, "access denied"},
    {0x287, "deallocated or unwritten block"},
    {0x300, "internal path error"},
    {0x301, "path lost for good (ANA)"},
    {0x302, "path inaccessible (ANA)"},
    {0x303, "path in transition (ANA)"},
    {0x360, "controller pathing error"},
    {0x370, "host pathing error"},
    {0x371, "aborted by the host"},
};

static const char *find(const struct name *names, size_t count, unsigned number)
{
    for (size_t i = 0; i < count; i++) {
        if (names[i].number == number)
            return names[i].text;
    }
    return NULL;
}

#define FIND(names, number) find(names, ROCE_COUNT(names), number)

const char *roce_nvme_command_name(uint8_t opcode, uint8_t fabrics_type, bool admin)
{
    if (opcode == ROCE_NVME_OP_FABRICS)
        return FIND(fabrics_commands, fabrics_type);
    return admin ? FIND(admin_commands, opcode) : FIND(io_commands, opcode);
}

const char *roce_nvme_status_name(uint16_t status, uint8_t opcode)
{
    const char *name = opcode == ROCE_NVME_OP_FABRICS ? FIND(fabrics_statuses, status) : NULL;

    return name ? name : FIND(statuses, status);
}
