package proc

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"time"
)

// clockTick is USER_HZ, which is the same on every architecture that Go has.
const clockTick = 10 * time.Millisecond

// UsageOf sums over the processes, and reports whether it saw any. Other
// systems ask a program, which they hand to run.
func UsageOf(pids []int, _ func(*exec.Cmd) error) (total Usage, seen bool) {
	// The fields of proc_pid_stat(5), counted as in inspect.
	const user, childrensSystem, residentPages = 11, 14, 21
	for _, pid := range pids {
		stat, _ := readProc("/proc/" + strconv.Itoa(pid) + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= residentPages {
			continue
		}
		for _, field := range fields[user : childrensSystem+1] {
			ticks, _ := strconv.ParseInt(string(field), 10, 64)
			total.CPU += time.Duration(ticks) * clockTick
		}
		pages, _ := strconv.ParseInt(string(fields[residentPages]), 10, 64)
		total.Resident, seen = total.Resident+pages*int64(os.Getpagesize()), true
	}
	return total, seen
}

// ContainerPIDs lists a container's first process and all below it. An engine
// in a virtual machine gives a pid that means another process here, and none
// is listed then.
func ContainerPIDs(first int, containerID string) []int {
	if groups, _ := readProc("/proc/" + strconv.Itoa(first) + "/cgroup"); !bytes.Contains(groups, []byte(containerID)) {
		return nil
	}
	pids := []int{first}
	for i := 0; i < len(pids); i++ {
		children, _ := childrenOf(pids[i])
		pids = append(pids, children...)
	}
	return pids
}
