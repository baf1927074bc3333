package job

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// CheckSpace returns an error if the output's and the work folder's disks lack
// room for this many more bytes.
func (s *Store) CheckSpace(outBytes, workBytes int64) error {
	if !s.checkSpace {
		return nil
	}
	var out, work unix.Stat_t
	if unix.Stat(s.out, &out) == nil && unix.Stat(s.work, &work) == nil && out.Dev == work.Dev {
		return checkRoom(s.out, outBytes+workBytes)
	}
	if err := checkRoom(s.out, outBytes); err != nil {
		return err
	}
	return checkRoom(s.work, workBytes)
}

func checkRoom(folder string, needed int64) error {
	var disk unix.Statfs_t
	if err := unix.Statfs(folder, &disk); err != nil || disk.Blocks == 0 {
		return nil //nolint:nilerr // some mounts do not tell
	}
	if free := disk.Bavail * uint64(disk.Bsize); uint64(needed) > free {
		return fmt.Errorf("too little free space in %s: the job needs %s and %s is free; make room, choose another --out or --work-dir, or pass --no-space-check",
			folder, humanize.Bytes(uint64(needed)), humanize.Bytes(free))
	}
	return nil
}
