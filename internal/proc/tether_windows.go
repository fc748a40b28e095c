package proc

import (
	"cmp"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tether makes a started [Command], and what it starts from now on, end if this
// process dies. Call release once it has ended.
func tether(cmd *exec.Cmd) (release func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	release = func() { _ = windows.CloseHandle(job) }
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		gone := cmd.Process.WithHandle(func(handle uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
		err = cmp.Or(gone, err)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}
