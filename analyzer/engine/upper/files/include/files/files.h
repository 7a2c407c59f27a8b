/* The file protocols: NFS over RDMA, and SMB Direct. */
#ifndef FILES_FILES_H
#define FILES_FILES_H

#include "storage/storage.h"

extern const struct storage_ops nfs_ops, smb_ops;

#endif
