package job

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback is a hint: any error comes back from the final fsync.
func startWriteback(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
