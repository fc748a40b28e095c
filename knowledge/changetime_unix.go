//go:build unix

package knowledge

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// changeTime returns when a file last changed. Unlike its time of modification,
// tools that copy and unpack files cannot set this back.
func changeTime(path string, _ fs.FileInfo) time.Time {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return time.Now()
	}
	return time.Unix(stat.Ctim.Unix())
}
