package proc

import (
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// UsageOf sums over the processes, and reports whether it saw any. It asks ps,
// which it hands to run.
func UsageOf(pids []int, run func(*exec.Cmd) error) (total Usage, seen bool) {
	if len(pids) == 0 {
		return total, false
	}
	var table strings.Builder
	ps := exec.Command("/bin/ps", "-S", "-o", "time=", "-o", "rss=")
	for _, pid := range pids {
		ps.Args = append(ps.Args, "-p", strconv.Itoa(pid))
	}
	ps.Stdout = &table
	_ = run(ps) // It also fails when they are all gone.
	for words := strings.Fields(table.String()); len(words) >= 2; words = words[2:] {
		cpu, _ := time.ParseDuration(strings.Replace(words[0], ":", "m", 1) + "s")
		kibibytes, _ := strconv.ParseInt(words[1], 10, 64)
		total.CPU, total.Resident, seen = total.CPU+cpu, total.Resident+kibibytes<<10, true
	}
	return total, seen
}

// ContainerPIDs lists none, since containers run in a virtual machine.
func ContainerPIDs(int, string) []int { return nil }
