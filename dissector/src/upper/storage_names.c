/* The names of storage commands, in each protocol's own spelling. */
#include "dissector/nvme.h"
#include "dissector/storage.h"
#include "names.h"

/* clang-format off */
static const char *const nfs3_names[] = {
    "NULL", "GETATTR", "SETATTR", "LOOKUP", "ACCESS", "READLINK", "READ", "WRITE", "CREATE",
    "MKDIR", "SYMLINK", "MKNOD", "REMOVE", "RMDIR", "RENAME", "LINK", "READDIR", "READDIRPLUS",
    "FSSTAT", "FSINFO", "PATHCONF", "COMMIT",
};

static const char *const nfs4_names[] = {
    [3] = "ACCESS", "CLOSE", "COMMIT", "CREATE", "DELEGPURGE", "DELEGRETURN", "GETATTR", "GETFH",
    "LINK", "LOCK", "LOCKT", "LOCKU", "LOOKUP", "LOOKUPP", "NVERIFY", "OPEN", "OPENATTR",
    "OPEN_CONFIRM", "OPEN_DOWNGRADE", "PUTFH", "PUTPUBFH", "PUTROOTFH", "READ", "READDIR",
    "READLINK", "REMOVE", "RENAME", "RENEW", "RESTOREFH", "SAVEFH", "SECINFO", "SETATTR",
    "SETCLIENTID", "SETCLIENTID_CONFIRM", "VERIFY", "WRITE", "RELEASE_LOCKOWNER",
    "BACKCHANNEL_CTL", "BIND_CONN_TO_SESSION", "EXCHANGE_ID", "CREATE_SESSION", "DESTROY_SESSION",
    "FREE_STATEID", "GET_DIR_DELEGATION", "GETDEVICEINFO", "GETDEVICELIST", "LAYOUTCOMMIT",
    "LAYOUTGET", "LAYOUTRETURN", "SECINFO_NO_NAME", "SEQUENCE", "SET_SSV", "TEST_STATEID",
    "WANT_DELEGATION", "DESTROY_CLIENTID", "RECLAIM_COMPLETE", "ALLOCATE", "COPY", "COPY_NOTIFY",
    "DEALLOCATE", "IO_ADVISE", "LAYOUTERROR", "LAYOUTSTATS", "OFFLOAD_CANCEL", "OFFLOAD_STATUS",
    "READ_PLUS", "SEEK", "WRITE_SAME", "CLONE",
};

static const char *const smb_names[] = {
    "Negotiate", "Session Setup", "Logoff", "Tree Connect", "Tree Disconnect", "Create", "Close",
    "Flush", "Read", "Write", "Lock", "Ioctl", "Cancel", "Echo", "Query Directory",
    "Change Notify", "Query Info", "Set Info", "Oplock Break",
};
/* clang-format on */

const char *roce_command_kind_name(enum roce_command_kind kind)
{
    static const char *const names[ROCE_COMMAND_KINDS] = {"read", "write", "admin", "other"};

    return names[kind];
}

const char *roce_operation_name(struct roce_command_type operation)
{
    if (operation.protocol == ROCE_PROTOCOL_NVME)
        return roce_nvme_command_name(operation.code, operation.variant, operation.admin);
    if (operation.protocol == ROCE_PROTOCOL_SMB_DIRECT)
        return NAME_IN(smb_names, operation.code, NULL);
    if (operation.variant == 3)
        return NAME_IN(nfs3_names, operation.code, NULL);
    return operation.variant == 4 ? NAME_IN(nfs4_names, operation.code, NULL) : NULL;
}

const char *roce_status_name(struct roce_command_type operation, uint32_t status)
{
    return operation.protocol == ROCE_PROTOCOL_NVME
               ? roce_nvme_status_name((uint16_t)status, operation.code)
               : NULL;
}
