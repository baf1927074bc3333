//go:build !linux

package job

import "os"

func startWriteback(*os.File, int64, int64) {}
