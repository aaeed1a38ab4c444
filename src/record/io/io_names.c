/* Names file systems and socket addresses. */
#include "record/io/io_names.h"

#include <arpa/inet.h>
#include <glib.h>
#include <linux/magic.h>
#include <sys/un.h>

char *file_system_name(uint32_t magic)
{
    static const struct {
        uint32_t magic;
        const char *name;
    } known[] = {
        {EXT4_SUPER_MAGIC, "ext4"},
        {XFS_SUPER_MAGIC, "xfs"},
        {BTRFS_SUPER_MAGIC, "btrfs"},
        {0x2fc12fc1, "zfs"},
        {F2FS_SUPER_MAGIC, "f2fs"},
        {MSDOS_SUPER_MAGIC, "fat"},
        {TMPFS_MAGIC, "tmpfs"},
        {OVERLAYFS_SUPER_MAGIC, "overlay"},
        {SQUASHFS_MAGIC, "squashfs"},
        {NFS_SUPER_MAGIC, "nfs"},
        {0xfe534d42, "smb"},
        {0xff534d42, "cifs"},
        {0x00c36400, "ceph"},
        {0x0bd00bd0, "lustre"},
        {V9FS_MAGIC, "9p"},
        {0x65735546, "fuse"},
        {PROC_SUPER_MAGIC, "proc"},
        {SYSFS_MAGIC, "sysfs"},
        {CGROUP_SUPER_MAGIC, "cgroup"},
        {CGROUP2_SUPER_MAGIC, "cgroup2"},
        {DEVPTS_SUPER_MAGIC, "devpts"},
        {PIPEFS_MAGIC, "pipe"},
        {SOCKFS_MAGIC, "socket"},
        {ANON_INODE_FS_MAGIC, "anonymous"},
        {0, ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (known[i].magic == magic)
            return g_strdup(known[i].name);
    return g_strdup_printf("0x%x", magic);
}

char *peer_name(Cursor address, uint32_t socket_type)
{
    union {
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    } peer;
    memset(&peer, 0, sizeof peer);
    cursor_copy(&address, &peer, MIN(cursor_left(&address), sizeof peer));
    const char *protocol = socket_type == SOCK_STREAM  ? "tcp"
                           : socket_type == SOCK_DGRAM ? "udp"
                                                       : "ip";
    char host[INET6_ADDRSTRLEN];
    if (peer.v4.sin_family == AF_INET)
        return g_strdup_printf("%s %s:%u", protocol,
                               inet_ntop(AF_INET, &peer.v4.sin_addr, host, sizeof host),
                               ntohs(peer.v4.sin_port));
    if (peer.v6.sin6_family == AF_INET6)
        return g_strdup_printf("%s [%s]:%u", protocol,
                               inet_ntop(AF_INET6, &peer.v6.sin6_addr, host, sizeof host),
                               ntohs(peer.v6.sin6_port));
    /* A name that begins with a NUL is abstract: it has no file. */
    const char *path = peer.local.sun_path;
    if (peer.local.sun_family != AF_UNIX || (!path[0] && !path[1]))
        return NULL;
    return g_strdup_printf("unix %c%.*s", path[0] ? path[0] : '@',
                           (int)sizeof peer.local.sun_path - 1, path + 1);
}
