package proc

import (
	"bytes"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// The mark is kept in the environment.
const markPrefix = "BERTH_LAUNCH="

// adoptOrphans does nothing, since macOS gives every orphan to launchd.
func adoptOrphans() error { return nil }

func markNextChild(m mark, env []string) (_ []string, unmark func()) {
	return append(slices.Clip(env), markPrefix+strconv.FormatUint(uint64(m), 10)), func() {}
}

func markOf(pid int) mark {
	block, _ := unix.SysctlRaw("kern.procargs2", pid)
	at := bytes.LastIndex(block, []byte("\x00"+markPrefix))
	if at < 0 {
		return 0
	}
	digits, _, _ := bytes.Cut(block[at+1+len(markPrefix):], []byte{0})
	m, _ := strconv.ParseUint(string(digits), 10, 64)
	return mark(m)
}

// childrenOf knows nothing, since orphans would be missing from its answers.
func childrenOf(int) (pids []int, known bool) { return nil, false }

func listPIDs() (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		pids = append(pids, int(all[i].Proc.P_pid))
	}
	return pids
}

// inspect reads a living process's row, but for its mark.
func inspect(pid int) (p process, alive bool) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return p, false
	}
	p.id = id{pid, uint64(info.Proc.P_starttime.Nano())}
	p.parent = int(info.Eproc.Ppid)
	return p, info.Proc.P_stat != zombie
}

func bootID() string {
	boot, _ := unix.Sysctl("kern.bootsessionuuid")
	return boot
}
